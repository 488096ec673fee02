const { createHash } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

// A change to any generator starts a new cache.
const hash = createHash('sha1');
for (const name of fs.readdirSync(__dirname)) hash.update(fs.readFileSync(path.join(__dirname, name)));
const dir = path.join(os.tmpdir(), 'millrace-bench-inputs', hash.digest('hex').slice(0, 8));

/** The path of an input, which `make(path)` makes the first time. */
function cached(name, make) {
  const place = path.join(dir, name);
  if (fs.existsSync(place)) return place;
  fs.mkdirSync(dir, { recursive: true });
  const unfinished = `${place}.${process.pid}`;
  make(unfinished);
  fs.renameSync(unfinished, place);
  return place;
}

/** A file of `count` pieces of text, each from `pieceAt(index)`. */
function cachedFile(name, count, pieceAt, { head = '', tail = '', encoding } = {}) {
  return cached(name, (file) => {
    fs.writeFileSync(file, head);
    for (let first = 0; first < count; first += 1000) {
      const pieces = Array.from({ length: Math.min(1000, count - first) }, (_, at) => pieceAt(first + at));
      fs.appendFileSync(file, pieces.join(''), encoding);
    }
    fs.appendFileSync(file, tail);
  });
}

module.exports = { cached, cachedFile };
