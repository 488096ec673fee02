const { cache, findInstalled, findOnPath, install } = require('../scripts/install-program');

/**
 * Where each program comes from: `conda` is a conda-forge package, `debian` a list of Debian packages. `file` is the
 * name of an entry's executable if that differs; such an entry stands for one version, so PATH is not searched.
 * `lighter` is a program that does the same with less work, and is taken if it is on PATH.
 */
const sources = {
  'valkey-server': { conda: 'valkey-server', debian: ['valkey-server'] },
  'valkey-cli': { conda: 'valkey-server' },
  'redis-7.0': { file: 'redis-server', debian: ['redis-server'] },
  openssl: { conda: 'openssl', debian: ['openssl'] },
  sshd: { conda: 'openssh', debian: ['openssh-server'] },
  'ssh-keygen': { conda: 'openssh', debian: ['openssh-client'] },
  minio: { conda: 'minio-server' },
  mailpit: { conda: 'mailpit' },
  etcd: { conda: 'etcd', debian: ['etcd-server'] },
  'kube-apiserver': { conda: 'kubernetes-server' },
  kubectl: { conda: 'kubernetes-client' },
  kustomize: { conda: 'kustomize' },
  'docker-compose': { conda: 'docker-compose' },
  promtool: { debian: ['prometheus'] },
  chromium: { lighter: 'chromium-headless-shell', debian: ['chromium', 'chromium-common'] },
  faketime: { debian: ['faketime'] },
  wrk: { debian: ['wrk'] },
};

/** The path of a program: from PATH, or else installed once into the user's cache. */
function program(name) {
  const { file, lighter } = sources[name] ?? {};
  const onPath = file ? undefined : (lighter && findOnPath(lighter)) || findOnPath(name);
  if (onPath) return onPath;
  if (!sources[name])
    throw new Error(`${name} is not on PATH, and testing/programs.js does not say where it comes from.`);
  const source = { file: name, ...sources[name] };
  const installed = findInstalled(source);
  if (installed) return installed;
  process.stderr.write(`Installing ${name} into ${cache}\n`);
  try {
    return install(source);
  } catch (cause) {
    throw new Error(`The tests need ${name}. Put it on PATH, or install micromamba so that they can fetch it.`, {
      cause,
    });
  }
}

/** Fetches them all ahead of a run, so that no download counts toward a test's time limit. */
function installPrograms() {
  for (const name of Object.keys(sources)) {
    try {
      program(name);
    } catch (error) {
      process.stderr.write(`${error.message}\n`);
    }
  }
}

module.exports = { program };

if (require.main === module) installPrograms();
