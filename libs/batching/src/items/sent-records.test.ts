import { formatNamed, openReader, PieceReader } from '#formats';
import { group, interchange, set } from '../../../../testing/interchanges';
import { FACTS, rulesOf } from '../testing/bench';
import { ItemMaker } from './item-maker';
import { sentRecordsOf, UnsentRecords } from './sent-records';

function collect(open, bytes, wrap = (sink) => sink) {
  const found = [];
  const reader = open(wrap({ item: ({ value }) => found.push(value), fault: () => undefined }, found));
  reader.push(bytes);
  reader.end();
  return found;
}

const rows = (count, rowOf) => Array.from({ length: count }, (_, n) => rowOf(n)).join('');

test.each([
  ['csv', `id,text\r\n${rows(60, (n) => (n % 7 ? `${n},é${n}\r\n` : `${n},"a\n""b"""\r\n`))}`],
  ['ndjson', rows(20, (n) => (n % 3 ? `{"n":${n}}\n` : `${n}25\n`))],
  ['lines', rows(20, (n) => `line ${n}\n`)],
])('wherever %s is cut, each record goes out whole once or is named as cut', async (format, text) => {
  const open = openReader(formatNamed(format).readSettings.parse({ format }));
  const bytes = Buffer.from(text);
  const all = collect(open, bytes);
  for (let size = text.indexOf('\n') + 1; size < bytes.length; size++) {
    const start = bytes.subarray(0, size);
    const first = collect(open, start);
    const sent = await sentRecordsOf({ chunks: [start] }, (sink) => new PieceReader(open, sink), false);
    const errors = [];
    const rest = collect(
      open,
      bytes,
      (sink, found) => new UnsentRecords(sent, sink, ({ value }, error) => (found.push(value), errors.push(error))),
    );
    const wrong = first.slice(all.length - rest.length);
    expect([size, ...first.slice(0, all.length - rest.length), ...rest]).toEqual([size, ...all]);
    expect(errors).toEqual(wrong.slice(0, 1).map((value) => expect.stringContaining(JSON.stringify(value))));
  }
});

test('nothing has gone out of an envelope that was not closed', async () => {
  const open = openReader(formatNamed('json').readSettings.parse({ format: 'json' }));
  expect(await sentRecordsOf({ chunks: [Buffer.from('[1,2,')] }, (sink) => new PieceReader(open, sink), true)).toEqual({
    sure: 0,
    last: [],
  });
});

test('a file that has grown is acknowledged only for its new interchanges', async () => {
  const to = { acks: { folder: { path: 'acks' } }, out: { folder: { path: 'out' } } };
  const rules = await rulesOf({}, { read: { format: 'x12', acknowledge: { to: 'acks' } }, to });
  const [first, second] = [1, 2].map((control) => interchange(control, [group(control, [set('0001')])]));
  const packed = (text) => rules.packed([Buffer.from(text)], 'in.edi');
  const sent = await sentRecordsOf(packed(first), rules.openRecords, true);
  const said = [];
  const makerOf = () =>
    new ItemMaker(rules, { place: 0, origin: FACTS.id, facts: FACTS, sent }, 0, ({ acknowledgement }) => {
      if (acknowledgement) said.push(acknowledgement.output.data.match(/AK1[^~]*|AK9\*./g).join(' '));
    });
  await makerOf().read({ bytes: Buffer.from(first + second), ends: 'message' });
  await makerOf().rejectMessage(packed(first + second.slice(0, -8)), 0);
  expect(said).toEqual(['AK1*PO*2 AK9*A', 'AK1*PO*2 AK9*R']);
});
