import { gzipSync } from 'node:zlib';
import { CompletenessCheck, encodingNamed, formatNamed } from '..';

const contentOf = (bytes) => ({
  sizeBytes: bytes.length,
  async *read(offset, size) {
    for (let at = offset; at < offset + size; at += 5000) yield bytes.subarray(at, Math.min(at + 5000, offset + size));
  },
});
const wholenessOf = (read) => new CompletenessCheck(formatNamed(read.format).readSettings.parse(read));

/** `parts` are cut where the file so far looks whole. At every other byte it must not. */
async function expectWholeAfter(read, parts, name = 'file') {
  const completeness = wholenessOf(read);
  const encode = (part) => (Buffer.isBuffer(part) ? part : encodingNamed(read.encoding ?? 'utf-8').encode(part));
  const pieces = parts.map(encode);
  const bytes = Buffer.concat(pieces);
  const found = [];
  for (let size = Math.max(0, bytes.length - 400); size <= bytes.length; size++) {
    if (await completeness.isEvident(name, contentOf(bytes.subarray(0, size)))) found.push(size);
  }
  let end = 0;
  expect(found).toEqual(pieces.map(({ length }) => (end += length)).filter((size) => size >= bytes.length - 400));
}

const LONG = 'x'.repeat(40_000);
const ISA =
  'ISA*00*          *00*          *ZZ*SENDER         *ZZ*RECEIVER       *270101*1200*U*00401*000000001*0*P*>~';
const X12 = `${ISA}GS*PO*S*R*20270101*1200*1*X*004010~ST*850*0001~BEG*00*IEA~SE*3*0001~GE*1*1~IEA*1*000000001~`;
const EDIFACT = "UNB+UNOA:2+S+R+270101:1200+REF7'UNH+1+ORDERS:D:96A:UN'BGM+220+1'UNT+3+1'UNZ+1+REF7'";
const text = (name, width, equals?) => ({ name, width, ...(equals && { equals }) });
const packed = { name: 'n', type: 'packed', digits: 3 };

test.each([
  ['CSV', { format: 'csv' }, ['id,text\r\n1,"two\nlines ""and"" quotes"\r', '\n', '2,5" nail\n']],
  ['long CSV', { format: 'csv' }, [`id,text\n1,"${LONG}\n${'y'.repeat(500)}\nz"\n`, '2,b\n']],
  ['CSV in UTF-16', { format: 'csv', encoding: 'utf-16le' }, ['\ufeffid,text\n1,a\n', '2,b\n']],
  ['lines in EBCDIC', { format: 'lines', encoding: 'cp037' }, ['one\u0085', 'two\n']],
  ['NDJSON', { format: 'ndjson' }, ['{"a":{"b":"}\\""}}', '\n', '1234\n', '[[1],2]']],
  ['long NDJSON', { format: 'ndjson' }, ['{}\n', `{"a":{"b":"${LONG}"}}`]],
  ['JSON', { format: 'json' }, ['[\n{"a":[1]},\n{"b":"]"}\n]', '\n']],
  ['long JSON', { format: 'json' }, [`[{"a":"${LONG}"},{"b":[1]}]`]],
  ['XML', { format: 'xml' }, ['<?xml version="1.0"?>\n<!-- <b> -->\n<a>\n<b>1</b><ab/>\n</a>', '\n', '<!-- end -->']],
  ['long XML', { format: 'xml' }, [`<a><b>${LONG}</b><b>2</b></a>`]],
  ['XML whose root is nested', { format: 'xml' }, ['<a><a>1</a><a>2</a></a>']],
  ['X12', { format: 'x12' }, [X12, '\n']],
  ['X12 in lines', { format: 'x12' }, [X12.replaceAll('~', '\n')]],
  ['EDIFACT', { format: 'edifact' }, [EDIFACT, '\r', '\n']],
  ['X12 after a banner', { format: 'x12' }, [`MAILBOX 7\r\n${X12}`]],
  ['X12 with a byte as terminator', { format: 'x12' }, [Buffer.from(X12.replaceAll('~', '\xd6'), 'latin1')]],
  ['X12 with a letter as terminator', { format: 'x12' }, [X12.replaceAll('~', 'q')]],
  ['EDIFACT after a mailbox record', { format: 'edifact' }, [`DOC+01=books'${EDIFACT}`]],
  ['EDIFACT in lines', { format: 'edifact', terminator: 'newline' }, [EDIFACT.replaceAll("'", '\n')]],
  ['JSON back to back', { format: 'json' }, ['{"a":{}}', '{"a":"}"}']],
  ['fixed lines', { format: 'fixed', fields: [text('a', 4)] }, ['abcd', '\n', 'ef\n']],
  ['fixed records', { format: 'fixed', newline: 'none', fields: [text('a', 4)] }, ['abcd', 'efgh']],
  ['packed records', { format: 'fixed', fields: [packed, text('a', 2)] }, ['\x01\rab', '\n']],
  [
    'fixed with a trailer',
    { format: 'fixed', newline: 'none', fields: [text('a', 4)], trailer: [text('kind', 1, 'T'), text('count', 3)] },
    ['aTcdeTghT002'],
  ],
])('%s looks whole at its ends only', (_, read, parts) => expectWholeAfter(read, parts));

test('gzip looks whole at the end of a member only', () =>
  expectWholeAfter({ format: 'csv' }, [gzipSync('a,b\n1,2\n'), gzipSync('3,4')], 'a.csv.gz'));

const bytesOf = (text) => Buffer.from(text, 'latin1');

/** Only its first bytes and its last record are those of a real archive. */
function zipOf(member) {
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06', 'latin1');
  end.writeUInt32LE(4, 12);
  end.writeUInt32LE(4 + member.length, 16);
  return Buffer.concat([bytesOf('PK\x03\x04'), member, bytesOf('PK\x01\x02'), end]);
}

test.each([
  ['a.zip', [zipOf(zipOf(bytesOf('inner')))]],
  ['long.zip', [zipOf(bytesOf(LONG))]],
  ['a.gz', [gzipSync('a,b')]],
  ['a.pdf', [bytesOf('%PDF-1.4\nstartxref\n0\n%%EOF\n1 0 obj\nstartxref\n27\n%%EOF'), '\n']],
  ['a.png', [bytesOf('\x89PNG\r\n\x1a\n\0\0\0\0IEND\xaeB`\x82')]],
  ['a.asc', ['-----BEGIN PGP MESSAGE-----\n\nhQEM\n-----END PGP MESSAGE-----\n']],
  ['a.xml', ['<?xml version="1.0"?><a><b>1</b></a>']],
  ['a.json', ['{\n"a":{"b":1}\n}']],
])('the raw file %s looks whole at its end only', (name, parts) => expectWholeAfter({ format: 'raw' }, parts, name));

test.each(['{"a":1}\n', '[1]\n', '<a>1</a>\n'])('the raw line %j may be one of many', async (line) => {
  expect(await wholenessOf({ format: 'raw' }).isEvident('a.json', contentOf(bytesOf(line)))).toBe(false);
});

test.each([
  { format: 'raw' },
  { format: 'idoc-flat' },
  { format: 'fixed', header: [text('a', 1)], fields: [text('a', 1)] },
  { format: 'fixed', records: [{ fields: [text('a', 1, 'H')] }, { each: 'lines', fields: [text('a', 1)] }] },
])('nothing shows that a file of %j is whole', async (read) => {
  expect(await wholenessOf(read).isEvident('file', contentOf(Buffer.from('H\nH\n')))).toBe(false);
});

test('a file with a fault that no further bytes would mend does not wait for them', async () => {
  const isEvident = (format, content) => wholenessOf({ format }).isEvident('file', contentOf(Buffer.from(content)));
  expect(await isEvident('xml', `<a><b></c>${LONG}<d>`)).toBe(true);
  expect(await isEvident('json', '{"a":}')).toBe(true);
  expect(await isEvident('csv', 'a,b\n1,2\n3\n')).toBe(true);
});
