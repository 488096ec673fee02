const { fork } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { killAtEnd } = require('./leftovers');

/** Starts `oidc-provider` at https://localhost with one `client`. `accounts` has the claims of each subject. */
async function startProvider({ tls, client, accounts }) {
  const settings = JSON.stringify({ tls, client, accounts });
  const options = { stdio: ['ignore', 'ignore', 'ignore', 'ipc'], execArgv: [] };
  const child = killAtEnd(fork(path.join(__dirname, 'oidc-server.mjs'), [settings], options));
  const exited = once(child, 'exit');
  const [issuer] = await Promise.race([once(child, 'message'), exited]);
  if (typeof issuer !== 'string') throw new Error('The OpenID provider did not start');
  return { issuer, stop: () => (child.kill('SIGKILL'), exited) };
}

module.exports = { startProvider };
