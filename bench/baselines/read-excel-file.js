// A library for workbooks alone: it reads every cell of the sheet, and writes nothing.
const { readSheet } = require('read-excel-file/node');
const { emptyInbox } = require('./inbox');

exports.run = (folders) =>
  emptyInbox(folders, async (file) => {
    const rows = await readSheet(file, { trim: false, parseNumber: (text) => text });
    return rows.length - 1;
  });
