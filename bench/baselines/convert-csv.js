// The plain script for CSV to typed JSON. Its numbers are doubles, and it checks and stores nothing.
const { groupsIn } = require('./groups');
const { emptyInbox, linesOf } = require('./inbox');

const cellsOf = (line) =>
  line
    .trimEnd()
    .match(/"[^"]*"|[^,]+/g)
    .map((cell) => (cell[0] === '"' ? cell.slice(1, -1) : cell));

exports.run = (folders) =>
  emptyInbox(folders, (file) => {
    const groups = groupsIn(folders.outbox);
    let [names, items] = [undefined, 0];
    for (const lines of linesOf(file)) {
      names ??= cellsOf(lines.shift());
      for (const line of lines) {
        const row = {};
        cellsOf(line).forEach((cell, at) => (row[names[at]] = cell));
        Object.assign(row, { Qty: Number(row.Qty), Price: Number(row.Price) });
        groups.add(JSON.stringify(row), row.Region);
      }
      items += lines.length;
    }
    groups.flush();
    return items;
  });
