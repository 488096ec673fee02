// Brings a checkout to the point where it runs. It uses nothing but Node, since it comes before the install.
const { spawnSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');
const inRoot = (...parts) => path.join(root, ...parts);
const read = (file) => (fs.existsSync(inRoot(file)) ? fs.readFileSync(inRoot(file), 'utf8') : undefined);
const filesUnder = (folder) => fs.readdirSync(inRoot(folder), { recursive: true }).map((name) => `${folder}/${name}`);

/** Ends this process if the command fails. Under `npm pack`, standard output is kept for npm's own result. */
function run(command, args, env) {
  const options = {
    cwd: root,
    stdio: ['inherit', process.env.npm_lifecycle_event === 'prepare' ? 2 : 1, 2],
    env: { ...process.env, ...env },
  };
  const { status, error } = spawnSync(command, args, options);
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const runTool = (name, args) => run(inRoot('node_modules', '.bin', name), args);

function isInstalled() {
  const installed = JSON.parse(read('node_modules/.package-lock.json') ?? '{}').packages ?? {};
  const wanted = Object.entries(JSON.parse(read('package-lock.json')).packages);
  return wanted.every(
    ([name, { version, optional }]) => name === '' || optional || installed[name]?.version === version,
  );
}

function install() {
  if (isInstalled()) return;
  console.error('Installing dependencies...');
  // npm rewrites this record in place, which would mislead any other checkout that shares it through a hard link.
  fs.rmSync(inRoot('node_modules/.package-lock.json'), { force: true });
  // The settings of the npm command that runs this script are inherited, and may ask for a global or dry run.
  const local = ['--global=false', '--location=project', '--dry-run=false', '--prefix', root];
  run('npm', ['install', ...local, '--include=dev', '--no-save', '--no-audit', '--no-fund', '--loglevel=error']);
}

function fingerprintOfSources() {
  const hash = createHash('sha1');
  for (const file of ['package-lock.json', 'tsconfig.json', ...filesUnder('apps'), ...filesUnder('libs')].sort()) {
    const stats = fs.statSync(inRoot(file));
    if (stats.isFile() && !/\.test\.ts$|node_modules/.test(file))
      hash.update(`${file} ${stats.size} ${stats.mtimeMs}\n`);
  }
  return hash.digest('hex');
}

function build() {
  const stamp = 'dist/.built';
  const fingerprint = fingerprintOfSources();
  if (read(stamp) === fingerprint) return;
  console.error('Building...');
  // tsc trusts its record of the last build even when dist/ has been removed.
  if (!read(stamp)) fs.rmSync(inRoot('node_modules/.cache/millrace.tsbuildinfo'), { force: true });
  runTool('tsc', ['-p', 'tsconfig.json']);
  for (const file of filesUnder('libs/store/src').filter((name) => name.endsWith('.lua')))
    fs.cpSync(inRoot(file), inRoot('dist', file));
  runTool('vite', ['build', 'apps/console', '--logLevel', 'warn']);
  fs.writeFileSync(inRoot(stamp), fingerprint);
}

/** Installs and builds, as far as either is out of date. */
function setUp() {
  install();
  build();
}

module.exports = { inRoot, root, run, runTool, setUp };

if (require.main === module) setUp();
