// The XML parser alone: it sees every element and text, and builds and writes nothing.
const fs = require('node:fs');
const { SaxesParser } = require('saxes');
const { emptyInbox } = require('./inbox');

exports.run = (folders) =>
  emptyInbox(folders, async (file) => {
    let idocs = 0;
    const parser = new SaxesParser();
    parser.on('text', () => {});
    parser.on('closetag', ({ name }) => name === 'IDOC' && idocs++);
    for await (const text of fs.createReadStream(file, 'utf8')) parser.write(text);
    parser.close();
    return idocs;
  });
