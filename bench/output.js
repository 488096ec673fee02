const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { gunzipSync } = require('node:zlib');

function visibleFiles(dir) {
  return fs.readdirSync(dir).flatMap((name) => (name.startsWith('.') ? [] : path.join(dir, name)));
}

function countLines(bytes) {
  let lines = 0;
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
  return lines;
}

/** Fails unless the files in `dir` hold exactly that many items, which are lines unless `count` says otherwise. */
function checkOutput(dir, items, count = countLines) {
  const read = (file) => (file.endsWith('.gz') ? gunzipSync(fs.readFileSync(file)) : fs.readFileSync(file));
  const found = visibleFiles(dir).reduce((sum, file) => sum + count(read(file)), 0);
  assert.equal(found, items, `The output holds ${found} items, not ${items}`);
}

module.exports = { checkOutput, countLines, visibleFiles };
