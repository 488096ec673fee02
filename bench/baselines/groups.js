const fs = require('node:fs');
const path = require('node:path');

let files = 0;

/** Collects lines by their order's region, and writes a file for each 1,000. It syncs nothing. */
function groupsIn(outbox) {
  const groups = new Map();
  const write = (lines, key) => {
    fs.writeFileSync(path.join(outbox, `${key}-${++files}.ndjson`), `${lines.join('\n')}\n`);
    groups.delete(key);
  };
  return {
    add(line, region = JSON.parse(line).region) {
      if (!groups.has(region)) groups.set(region, []);
      const lines = groups.get(region);
      if (lines.push(line) === 1000) write(lines, region);
    },
    flush: () => groups.forEach(write),
  };
}

module.exports = { groupsIn };
