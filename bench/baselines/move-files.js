// The plain script for one-item files: reads each, groups its item, and moves it. It stores nothing.
const fs = require('node:fs');
const { groupsIn } = require('./groups');
const { emptyInbox } = require('./inbox');

exports.run = async (folders) => {
  const groups = groupsIn(folders.outbox);
  const items = await emptyInbox(folders, (file) => (groups.add(fs.readFileSync(file, 'utf8').trimEnd()), 1));
  groups.flush();
  return items;
};
