// A sheet of order lines as Excel stores it: shared texts, and dates as numbers with a format.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { cached } = require('./cache');
const { padded, seeded } = require('./random');

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const OFFICE = `${SCHEMAS}/officeDocument/2006/relationships`;
const COLUMNS = ['Order', 'Region', 'Customer', 'Part', 'Qty', 'Price', 'Day', 'Paid'];

function relations(...links) {
  const each = ([type, target], at) => `<Relationship Id="rId${at + 1}" Type="${OFFICE}/${type}" Target="${target}"/>`;
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${links.map(each).join('')}</Relationships>`;
}

function partsOf(items, seed) {
  const random = seeded(seed);
  const strings = new Map();
  const text = (value) => {
    if (!strings.has(value)) strings.set(value, strings.size);
    return ` t="s"><v>${strings.get(value)}`;
  };
  const row = (number, cells) =>
    `<row r="${number}" spans="1:8">${cells.map((cell, at) => `<c r="${'ABCDEFGH'[at]}${number}"${cell}</v></c>`).join('')}</row>`;
  const rows = [row(1, COLUMNS.map(text))];
  for (let at = 0; at < items; at++) {
    const texts = [`${seed}-${padded(at, 8)}`, `region-${random.below(20)}`, random.company(), random.part()];
    const numbers = [random.below(500) + 1, random.below(100_000) / 100].map((number) => `><v>${number}`);
    const [day, paid] = [` s="1"><v>${46_023 + random.below(365)}`, ` t="b"><v>${random.below(2)}`];
    rows.push(row(at + 2, [...texts.map(text), ...numbers, day, paid]));
  }
  const shared = [...strings.keys()].map((value) => `<si><t>${value.replaceAll('&', '&amp;')}</t></si>`);
  return {
    '_rels/.rels': relations(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${OFFICE}"><sheets><sheet name="Orders" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations(
      ['worksheet', 'worksheets/sheet1.xml'],
      ['sharedStrings', 'sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ),
    'xl/worksheets/sheet1.xml': `<worksheet ${MAIN}><dimension ref="A1:H${items + 1}"/><sheetData>${rows.join('')}</sheetData></worksheet>`,
    'xl/styles.xml': `<styleSheet ${MAIN}><cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst ${MAIN}>${shared.join('')}</sst>`,
  };
}

function write(file, items, seed) {
  const zip = new (require('yazl').ZipFile)();
  for (const [name, xml] of Object.entries(partsOf(Number(items), Number(seed))))
    zip.addBuffer(Buffer.from(XML + xml), name);
  zip.end();
  zip.outputStream.pipe(fs.createWriteStream(file));
}

/** The cache does not wait for streams, so another process writes the file. */
function orderWorkbook(items, seed) {
  const make = (file) => execFileSync(process.execPath, [__filename, file, items, seed]);
  return { files: [cached(`orders-${items}-${seed}.xlsx`, make)], items };
}

if (require.main === module) write(...process.argv.slice(2));

module.exports = { orderWorkbook };
