const { dirname } = require('node:path');
const { Script } = require('node:vm');

/** Runs the bundle. `loaders` has a function for each library, which gives its exports. */
function evaluate(source, filename, cachedData) {
  const [script, bundle] = [new Script(source, { filename, cachedData }), { exports: {} }];
  script.runInThisContext()(bundle.exports, require, bundle, filename, dirname(filename));
  return { script, loaders: bundle.exports };
}

module.exports = { evaluate };
