// What the baselines that work through a folder share.
const fs = require('node:fs');
const path = require('node:path');

/** Gives each file to `take`, which gives its number of items, and then archives it. Gives the sum. */
async function emptyInbox({ inbox, archive }, take) {
  let items = 0;
  for (const name of fs.readdirSync(inbox)) {
    items += await take(path.join(inbox, name));
    fs.renameSync(path.join(inbox, name), path.join(archive, name));
  }
  return items;
}

/** Yields a file's lines, many at a time. */
async function* linesOf(file) {
  let rest = '';
  for await (const text of fs.createReadStream(file, 'utf8')) {
    const lines = (rest + text).split('\n');
    rest = lines.pop();
    yield lines;
  }
}

/** Runs `work` on every value, that many at once. */
function inParallel(values, concurrency, work) {
  const shared = values.values();
  const worker = async () => {
    for (const value of shared) await work(value);
  };
  return Promise.all(Array.from({ length: concurrency }, worker));
}

module.exports = { emptyInbox, inParallel, linesOf };
