// The plain script: parses a file's lines and groups them into files. It stores nothing.
const { groupsIn } = require('./groups');
const { emptyInbox, linesOf } = require('./inbox');

exports.run = (folders) =>
  emptyInbox(folders, (file) => {
    const groups = groupsIn(folders.outbox);
    let items = 0;
    for (const lines of linesOf(file)) {
      for (const line of lines) groups.add(line);
      items += lines.length;
    }
    groups.flush();
    return items;
  });
