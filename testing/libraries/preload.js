// Gives a process the libraries of bundle.js in place of their files. Millrace's own code is loaded as it is shipped.
const { readFileSync } = require('node:fs');
const { Module } = require('node:module');
const { join } = require('node:path');
const { evaluate } = require('./evaluate');

const inFolder = (name) => join(process.env.MILLRACE_TEST_LIBRARIES, name);
let bundle;

function load(name) {
  const source = inFolder('source.js');
  bundle ??= evaluate(readFileSync(source, 'utf8'), source, readFileSync(inFolder('compiled.bin')));
  return bundle.loaders[name]();
}

for (const [name, filename] of JSON.parse(readFileSync(inFolder('files.json'), 'utf8'))) {
  const library = Object.assign(new Module(filename), { filename, loaded: true });
  require.cache[filename] = Object.defineProperty(library, 'exports', { get: () => load(name) });
}
