// The released version, built from the project's history, to make the stores that users have.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const RELEASE = 'eac9e33';
const root = path.join(__dirname, '..');
const cache = path.join(root, 'node_modules', '.cache');

function build(folder) {
  fs.mkdirSync(cache, { recursive: true });
  const draft = fs.mkdtempSync(path.join(cache, 'building-'));
  const parts = ['apps', 'libs', 'bin', 'scripts', 'package.json', 'tsconfig.json'];
  try {
    const archive = execFileSync('git', ['archive', RELEASE, ...parts], { cwd: root, maxBuffer: Infinity });
    execFileSync('tar', ['-x', '-C', draft], { input: archive });
    const tsc = path.join(root, 'node_modules', '.bin', 'tsc');
    execFileSync(tsc, ['-p', draft, '--noCheck', '--incremental', 'false', '--tsBuildInfoFile', 'null']);
    if (!fs.existsSync(folder)) fs.renameSync(draft, folder);
  } catch (cause) {
    throw new Error(`Cannot build commit ${RELEASE}. A shallow clone needs "git fetch --unshallow".`, { cause });
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

/** The `millrace` command of the release that wrote store format 1. It is built on first use. */
function releasedEntryPoint() {
  const folder = path.join(cache, `millrace-${RELEASE}`);
  if (!fs.existsSync(folder)) build(folder);
  return path.join(folder, 'bin', 'millrace.js');
}

module.exports = { releasedEntryPoint };
