const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { removeAtEnd } = require('./leftovers');
const { reservePort } = require('./ports');
const { program } = require('./programs');
const { startServerProcess } = require('./server-process');

/**
 * A real Mailpit on loopback. `url` signs in with `password`. It takes mail for example.com, and refuses other recipients.
 * With `tls`, which is `starttls` or `tls`, it requires that, and shows `cert`.
 */
async function startMailServer({ tls, cert, key } = {}) {
  const [smtpPort, httpPort] = [await reservePort(), await reservePort()];
  const home = removeAtEnd(fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-mail-')));
  const password = 'p@ss/word-of-mail';
  fs.writeFileSync(`${home}/users`, `millrace:${password}\n`);
  const get = async (route) => (await fetch(`http://127.0.0.1:${httpPort}/api/v1/${route}`)).json();
  const args = [
    ...['--disable-version-check', '--smtp-disable-rdns', '--database', `${home}/mail.db`],
    ...['--smtp', `127.0.0.1:${smtpPort}`, '--listen', `127.0.0.1:${httpPort}`],
    ...['--smtp-auth-file', `${home}/users`],
    ...(tls
      ? [`--smtp-require-${tls}`, '--smtp-tls-cert', cert, '--smtp-tls-key', key]
      : ['--smtp-auth-allow-insecure']),
    ...['--smtp-allowed-recipients', '@example\\.com$'],
  ];
  const stop = await startServerProcess(program('mailpit'), args, {
    env: { HOME: home },
    isReady: () => get('messages').catch(() => false),
  });
  return {
    url: `${tls === 'tls' ? 'smtps' : 'smtp'}://millrace:${encodeURIComponent(password)}@127.0.0.1:${smtpPort}`,
    password,
    /** Oldest first, each with `Subject`, `Text`, `From` and `To`. */
    async mails() {
      const { messages } = await get('messages?limit=1000');
      return Promise.all(messages.reverse().map(({ ID }) => get(`message/${ID}`)));
    },
    stop,
  };
}

module.exports = { startMailServer };
