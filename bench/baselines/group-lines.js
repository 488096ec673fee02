// The plain script: parses a file's lines and groups them into files. It stores nothing.
const { groupsIn } = require('./groups');
const { emptyInbox, linesOf } = require('./inbox');

exports.run = (folders) =>
  emptyInbox(folders, async (file) => {
    const groups = groupsIn(folders.outbox);
    let items = 0;
    for await (const lines of linesOf(file)) {
      lines.forEach(groups.add);
      items += lines.length;
    }
    groups.flush();
    return items;
  });
