// Installs a program into the user's cache, without root. The embedded store and the tests both use it.
// A source is `{ file, conda?, debian? }`: the executable's name, its conda-forge package, and its Debian packages.
const { execFileSync } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'millrace', 'programs');

const findIn = (folders, file) => folders.map((folder) => path.join(folder, file)).find((one) => fs.existsSync(one));
const run = (file, args, cwd) => execFileSync(file, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
const linkOf = (source) => path.join(cache, source.conda ?? source.file);

function findOnPath(file) {
  return findIn([...(process.env.PATH ?? '').split(path.delimiter).filter(path.isAbsolute), '/usr/sbin'], file);
}

function findInstalled(source) {
  return findIn([`${linkOf(source)}/bin`, `${linkOf(source)}/sbin`], source.file);
}

function downloadDebian(packages, folder, options) {
  const plan = run('apt-get', [...options, 'install', '-s', '--reinstall', '--no-install-recommends', ...packages]);
  run('apt-get', [...options, 'download', ...[...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1])], folder);
}

/** Unpacks packages and what they need, behind a script that finds their libraries. */
function unpackDebian({ debian, file }, folder) {
  const downloads = `${folder}/downloads`;
  fs.mkdirSync(`${downloads}/lists/partial`, { recursive: true });
  try {
    downloadDebian(debian, downloads, []);
  } catch {
    // The system's package lists are often missing or stale, and only root may renew them.
    const ownLists = ['-o', `Dir::State::Lists=${downloads}/lists`, '-o', `Dir::Cache=${downloads}`];
    run('apt-get', [...ownLists, 'update']);
    downloadDebian(debian, downloads, ownLists);
  }
  const archives = fs.readdirSync(downloads).filter((name) => name.endsWith('.deb'));
  for (const archive of archives) run('dpkg-deb', ['-x', `${downloads}/${archive}`, `${folder}/root`]);
  fs.rmSync(downloads, { recursive: true });
  // Where a package has both, usr/bin holds only a launcher with absolute paths.
  const executable = findIn(
    [`lib/${file}`, 'bin', 'sbin'].map((place) => `${folder}/root/usr/${place}`),
    file,
  );
  if (!executable) throw new Error(`${debian.join(', ')} does not hold ${file}.`);
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const libraries = ['usr/lib', 'lib'].map((lib) => `${folder}/root/${lib}/${os.machine()}-linux-gnu`).join(':');
  const script = `#!/bin/sh\nLD_LIBRARY_PATH=${quoted(libraries)} exec ${quoted(executable)} "$@"\n`;
  fs.mkdirSync(`${folder}/bin`);
  fs.writeFileSync(`${folder}/bin/${file}`, script, { mode: 0o755 });
}

function installersFor(source) {
  const condas = source.conda ? ['micromamba', 'mamba', 'conda'].filter(findOnPath) : [];
  const create = ['create', '-y', '-q', '--override-channels', '-c', 'conda-forge', source.conda, '-p'];
  return [
    ...condas.map((conda) => (folder) => run(conda, [...create, folder])),
    ...(source.debian && findOnPath('apt-get') ? [(folder) => unpackDebian(source, folder)] : []),
  ];
}

/**
 * Tries each package manager that is there, and gives the executable's path. It installs into a new folder and then
 * links to that, so that processes which race never see half of one.
 */
function install(source) {
  let failure = new Error(`No package manager for ${source.file} was found.`);
  for (const installer of installersFor(source)) {
    const folder = `${linkOf(source)}-${randomUUID().slice(0, 8)}`;
    try {
      fs.mkdirSync(cache, { recursive: true });
      installer(folder);
      if (!fs.existsSync(linkOf(source))) fs.rmSync(linkOf(source), { force: true });
      fs.symlinkSync(folder, linkOf(source));
    } catch (error) {
      failure = error;
      fs.rmSync(folder, { recursive: true, force: true });
    }
    if (findInstalled(source)) return findInstalled(source);
  }
  throw failure;
}

module.exports = { cache, findInstalled, findOnPath, install };

if (require.main === module) {
  try {
    install(JSON.parse(process.argv[2]));
  } catch (error) {
    process.stderr.write((error.stderr || error.message).trim().split('\n').at(-1));
    process.exitCode = 1;
  }
}
