// Jest's global setup. It bundles the libraries in a process of its own, since loading them changes global objects.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { removeAtEnd } = require('../leftovers');

/** With MILLRACE_TEST_LIBRARIES set to nothing, processes load each file by itself. */
module.exports = () => {
  if (process.env.MILLRACE_TEST_LIBRARIES !== undefined) return;
  const cache = path.join(__dirname, '..', '..', 'node_modules', '.cache');
  fs.mkdirSync(cache, { recursive: true });
  const folder = removeAtEnd(fs.mkdtempSync(path.join(cache, 'libraries-')));
  execFileSync(process.execPath, [path.join(__dirname, 'bundle.js'), folder], { stdio: 'inherit' });
  process.env.MILLRACE_TEST_LIBRARIES = folder;
};
