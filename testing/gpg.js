// GnuPG with a home of its own, as a partner's software.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

class Gpg {
  home = fs.mkdtempSync(path.join(os.tmpdir(), 'gpg-'));

  constructor() {
    // By default, each use of a passphrase is made to take a tenth of a second.
    fs.writeFileSync(path.join(this.home, 'gpg-agent.conf'), 's2k-count 65536\n');
  }

  /** Gives its output. `args` is a list, or text that is cut at its spaces. */
  run(args, input, passphrase = '') {
    const usual = ['--homedir', this.home, '--batch', '--quiet', '--trust-model', 'always', '--disable-dirmngr'];
    const unlocking = ['--pinentry-mode', 'loopback', '--passphrase', passphrase];
    const own = Array.isArray(args) ? args : args.split(' ');
    return execFileSync('gpg', [...usual, ...unlocking, ...own], { input, stdio: 'pipe', maxBuffer: Infinity });
  }

  /** Makes a key for `<name>@example.com`, and gives the paths of its two parts. One that has `expired` did so in 2020. */
  makeKey(name, { passphrase, expired, algorithm = 'future-default' } = {}) {
    const time = expired ? '--faked-system-time 20200101T000000 ' : '';
    this.run(
      `${time}--quick-generate-key ${name}@example.com ${algorithm} default ${expired ? '1d' : '1y'}`,
      '',
      passphrase,
    );
    const exported = (file, command) => {
      fs.writeFileSync(path.join(this.home, file), this.run(`--armor ${command} ${name}@example.com`, '', passphrase));
      return path.join(this.home, file);
    };
    return {
      public: exported(`${name}.asc`, '--export'),
      private: exported(`${name}-private.asc`, '--export-secret-keys'),
    };
  }

  stop() {
    execFileSync('gpgconf', ['--homedir', this.home, '--kill', 'gpg-agent']);
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}

module.exports = { Gpg };
