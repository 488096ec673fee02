// Gives a process the bundles of bundle.js in place of the files that they were made from.
const { readFileSync } = require('node:fs');
const { createRequire, Module } = require('node:module');
const { dirname, join } = require('node:path');
const { evaluate } = require('./evaluate');

const inFolder = (name) => join(process.env.MILLRACE_TEST_LIBRARIES, name);

/** Has `require` give what `load` gives for this file, unless an earlier preload has the file already. */
function provide(filename, load) {
  if (require.cache[filename]) return;
  const module = Object.assign(new Module(filename), { filename, loaded: true });
  // It is not enumerable, since Fastify reads the exports of every module that is, which would load them all.
  Object.defineProperty(require.cache, filename, { value: Object.defineProperty(module, 'exports', { get: load }) });
}

let libraries;
for (const [name, filename] of JSON.parse(readFileSync(inFolder('files.json'), 'utf8')))
  provide(filename, () => (libraries ??= evaluate(inFolder('libraries.js')))[name]());

for (const [filename, { files, run }] of Object.entries(evaluate(inFolder('millrace.js')))) {
  const provided = (request) => require.cache[files[request]];
  const fromFile = () => createRequire(filename);
  const requireModule = (request) => (provided(request) ? provided(request).exports : fromFile()(request));
  requireModule.resolve = (request) => fromFile().resolve(request);
  const importModule = async (request) => (provided(request) ? requireModule(request) : import(request));
  let module;
  provide(filename, () => {
    if (!module) {
      module = { exports: {} };
      run(module.exports, requireModule, module, filename, dirname(filename), importModule);
    }
    return module.exports;
  });
}
