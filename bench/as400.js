// The main job, with the records of examples/idoc-to-as400.
const fs = require('node:fs');
const { parse } = require('yaml');
const { inRoot } = require('../scripts/setup');
const { productOnFiles } = require('./load/mailbox');
const { configOf, fromFolder, toFiles } = require('./routes');

const EBCDIC_H = 0xc8;
const { key, batch, write } = parse(fs.readFileSync(inRoot('examples/idoc-to-as400/millrace.yaml'), 'utf8')).routes
  .idocs.to.as400;

function countHeaderRecords(bytes) {
  let count = 0;
  for (let at = 0; at < bytes.length; at += write.length) if (bytes[at] === EBCDIC_H) count++;
  return count;
}

function productOnIdocs(inputs) {
  const config = configOf({ ...fromFolder, read: { format: 'idoc-xml' } }, { ...toFiles, key, batch, write });
  return productOnFiles(config, inputs, { count: countHeaderRecords });
}

module.exports = { productOnIdocs };
