const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { reservePort } = require('./ports');
const { program } = require('./programs');
const { startServerProcess } = require('./server-process');

/** Makes a key pair in `file`, and gives its fingerprint. */
function makeKey(file, type = 'ed25519') {
  const keygen = (...args) => execFileSync(program('ssh-keygen'), args, { encoding: 'utf8' });
  keygen('-q', '-t', type, '-N', '', '-f', file);
  return keygen('-lf', `${file}.pub`).split(' ')[1];
}

/**
 * A real OpenSSH server on loopback, which lets the current user in with a key made for it, for SFTP only. It serves
 * this machine's files: `root` is an empty folder to use, under the same path on both sides.
 *
 * `settings` are those of an `sftp` source or destination, without `path`. Options: `port`, `maxSessions`,
 * and `without`, the requests to neither offer nor accept, such as `['posix-rename', 'fsync']`.
 */
async function startSftpServer({ port, without = [], maxSessions = 10 } = {}) {
  port ??= await reservePort();
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-sftp-'));
  const root = path.join(home, 'files');
  fs.mkdirSync(root);
  const hostKeys = { ed25519: makeKey(`${home}/ed25519`), ecdsa: makeKey(`${home}/ecdsa`, 'ecdsa') };
  makeKey(`${home}/client`);
  const config = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${home}/ed25519`,
    `HostKey ${home}/ecdsa`,
    `AuthorizedKeysFile ${home}/client.pub`,
    'PidFile none',
    'StrictModes no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'DisableForwarding yes',
    'MaxStartups 100',
    `MaxSessions ${maxSessions}`,
    'Subsystem sftp internal-sftp',
    `ForceCommand internal-sftp${without.length > 0 ? ` -P ${without.join(',')}` : ''}`,
  ];
  fs.writeFileSync(`${home}/sshd_config`, config.join('\n') + '\n');
  // As root, Debian's sshd needs the empty folder that its service would have made.
  if (process.getuid() === 0) fs.mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  const stop = await startServerProcess(program('sshd'), ['-D', '-e', '-f', `${home}/sshd_config`], {
    isReady: (output) => output.includes('Server listening'),
  });
  return {
    port,
    root,
    hostKeys,
    settings: {
      host: '127.0.0.1',
      port,
      user: os.userInfo().username,
      privateKey: `${home}/client`,
      hostKey: hostKeys.ed25519,
    },
    async stop() {
      await stop();
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

module.exports = { makeKey, startSftpServer };
