const { dirname } = require('node:path');
const { Script } = require('node:vm');

/** Runs a bundle. `loaders` has an entry for each library or file in it. */
function evaluate(source, filename, cachedData) {
  const [script, bundle] = [new Script(source, { filename, cachedData }), { exports: {} }];
  script.runInThisContext()(bundle.exports, require, bundle, filename, dirname(filename));
  return { script, loaders: bundle.exports };
}

module.exports = { evaluate };
