const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

const scripts = new Map();
const cacheOf = (filename) => `${filename}.bin`;

/** Runs a bundle. The result has an entry for each library or file in it. */
function evaluate(filename) {
  const cachedData = existsSync(cacheOf(filename)) ? readFileSync(cacheOf(filename)) : undefined;
  const script = new Script(readFileSync(filename).toString('latin1'), { filename, cachedData });
  const bundle = { exports: {} };
  scripts.set(filename, script);
  script.runInThisContext()(bundle.exports, require, bundle, filename, dirname(filename));
  return bundle.exports;
}

/** Keeps what V8 has compiled of the bundles so far, for the processes that follow. */
function saveCompiledCode() {
  for (const [filename, script] of scripts) writeFileSync(cacheOf(filename), script.createCachedData());
}

module.exports = { evaluate, saveCompiledCode };
