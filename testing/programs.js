const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/**
 * Where each program comes from: `conda` is a conda-forge package, `debian` a list of Debian packages. `file` is the
 * name of an entry's executable if that differs; such an entry stands for one version, so PATH is not searched.
 */
const sources = {
  'valkey-server': { conda: 'valkey-server', debian: ['valkey-server'] },
  'redis-7.0': { file: 'redis-server', debian: ['redis-server'] },
  openssl: { conda: 'openssl', debian: ['openssl'] },
  sshd: { conda: 'openssh', debian: ['openssh-server'] },
  'ssh-keygen': { conda: 'openssh', debian: ['openssh-client'] },
  minio: { conda: 'minio-server' },
  weed: { conda: 'seaweedfs' },
  etcd: { conda: 'etcd', debian: ['etcd-server'] },
  'kube-apiserver': { conda: 'kubernetes-server' },
  kubectl: { conda: 'kubernetes-client' },
  kustomize: { conda: 'kustomize' },
  'docker-compose': { conda: 'docker-compose' },
  promtool: { conda: 'prometheus' },
  chromium: { debian: ['chromium'] },
  wrk: { debian: ['wrk'] },
};

const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'millrace', 'test-programs');
const searchPath = [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin'];

const findIn = (folders, file) => folders.map((folder) => path.join(folder, file)).find((one) => fs.existsSync(one));
const run = (file, args, cwd) => execFileSync(file, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });

/** Unpacks packages and what they need without root, behind a script that finds their libraries. */
function unpackDebian(packages, file, folder) {
  const plan = run('apt-get', ['install', '--simulate', '--reinstall', '--no-install-recommends', ...packages]);
  run('apt-get', ['download', ...[...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1])], folder);
  for (const deb of fs.readdirSync(folder)) run('dpkg', ['-x', deb, '.'], folder);
  const executable = findIn([`${folder}/usr/bin`, `${folder}/usr/sbin`], file) ?? findIn(searchPath, file);
  fs.mkdirSync(`${folder}/bin`, { recursive: true });
  const libraries = `${folder}/usr/lib/${os.machine()}-linux-gnu`;
  fs.writeFileSync(`${folder}/bin/${file}`, `#!/bin/sh\nLD_LIBRARY_PATH='${libraries}' exec '${executable}' "$@"\n`, {
    mode: 0o755,
  });
}

/** Installs into a folder of its own and then links to it, so that processes which race never see half of it. */
function install(name, { conda, debian, file = name }, link) {
  const installer = conda && ['micromamba', 'mamba', 'conda'].map((one) => findIn(searchPath, one)).find(Boolean);
  if (!installer && !(debian && findIn(searchPath, 'apt-get'))) {
    throw new Error(`The tests need ${name}. Put it on PATH, or install micromamba so that they can fetch it.`);
  }
  process.stderr.write(`Installing ${name} into ${cache}\n`);
  fs.mkdirSync(cache, { recursive: true });
  const folder = fs.mkdtempSync(`${link}-`);
  try {
    if (installer) {
      fs.rmdirSync(folder);
      run(installer, ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', conda]);
    } else unpackDebian(debian, file, folder);
    fs.symlinkSync(folder, link);
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    if (!fs.existsSync(link)) throw error;
  }
}

/** The path of a program: from PATH, or else installed once into the user's cache. */
function program(name) {
  const source = sources[name];
  const onPath = source?.file ? undefined : findIn(searchPath, name);
  if (onPath) return onPath;
  if (!source) throw new Error(`${name} is not on PATH, and testing/programs.js does not say where it comes from.`);
  const link = path.join(cache, source.conda ?? name);
  if (!fs.existsSync(link)) install(name, source, link);
  const installed = findIn([`${link}/bin`, `${link}/sbin`], source.file ?? name);
  if (!installed) throw new Error(`${link} does not hold ${name}. Correct its entry in testing/programs.js.`);
  return installed;
}

module.exports = { program };
