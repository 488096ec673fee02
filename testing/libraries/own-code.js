// Joins the files of `dist` into one script, with what each of their `require` calls leads to. Their text is not changed,
// except that `import()` becomes a parameter, since a script cannot load modules by itself.
const fs = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const path = require('node:path');

const DIST = path.join(__dirname, '..', '..', 'dist');
const REQUEST = /\b(?:require|import)\(["']([^"']+)["']\)/g;

function entryOf(file) {
  const text = fs.readFileSync(file, 'utf8');
  const requests = [...text.matchAll(REQUEST)].map(([, request]) => request).filter((request) => !isBuiltin(request));
  const files = Object.fromEntries(requests.map((request) => [request, createRequire(file).resolve(request)]));
  const body = text.replace(/\bimport\(/g, 'importModule(');
  // V8 compiles a function in parentheses at once, so its code is saved too.
  const run = `(function (exports, require, module, __filename, __dirname, importModule) {${body}\n})`;
  return `exports[${JSON.stringify(file)}] = { files: ${JSON.stringify(files)}, run: ${run} };\n`;
}

exports.ownCode = () =>
  fs
    .readdirSync(DIST, { recursive: true })
    .filter((name) => name.endsWith('.js') && /^(apps|libs)\/[^/]+\/src\//.test(name))
    .map((name) => entryOf(path.join(DIST, name)))
    .join('');
