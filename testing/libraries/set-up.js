// Jest's global setup. It bundles the libraries in a process of its own, since loading them changes global objects.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { removeAtEnd } = require('../leftovers');

/** A proxy of whoever runs the tests stays set for downloads, and gets no request for a host that a test names. */
function exemptTestHosts() {
  const own = Object.values(os.networkInterfaces()).flatMap((addresses) => addresses.map(({ address }) => address));
  const reserved = ['localhost', '0.0.0.0', '.test', '.invalid', '.example', 'example.com'];
  const before = process.env.no_proxy || process.env.NO_PROXY;
  if (before === '*') return;
  process.env.no_proxy = process.env.NO_PROXY = [before ?? [], os.hostname(), own, reserved].flat().join(',');
}

/** With MILLRACE_TEST_LIBRARIES set to nothing, processes load each file by itself. */
module.exports = () => {
  exemptTestHosts();
  // With this set, every start of Node reads all certificates. Only the tests that install packages need them.
  if (process.env.NODE_EXTRA_CA_CERTS) process.env.MILLRACE_TEST_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS;
  delete process.env.NODE_EXTRA_CA_CERTS;
  if (process.env.MILLRACE_TEST_LIBRARIES !== undefined) return;
  const cache = path.join(__dirname, '..', '..', 'node_modules', '.cache');
  fs.mkdirSync(cache, { recursive: true });
  process.env.MILLRACE_TEST_LIBRARIES = removeAtEnd(fs.mkdtempSync(path.join(cache, 'libraries-')));
  execFileSync(process.execPath, [path.join(__dirname, 'bundle.js')], { stdio: 'inherit' });
};
