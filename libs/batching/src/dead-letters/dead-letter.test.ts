import { entriesOf, rulesOf } from '../testing/bench';
import { causeOf } from './dead-letter';

const x12 = (control, body) =>
  'ISA*00*          *00*          *ZZ*A              *ZZ*B              *270104*0830*U*00401*000000001*0*P*>~' +
  `GS*PO*A*B*20270104*0830*1*X*004010~ST*850*${control}~${body}*${control}~GE*1*1~IEA*1*000000001~`;
const edifact = (control, body) =>
  `UNB+UNOA:3+A+B+270104:0830+1'UNH+${control}+ORDERS:D:96A:UN'${body}+${control}'UNZ+1+1'`;
const packed = {
  format: 'fixed',
  fields: [
    { value: 'a', type: 'packed', digits: 3 },
    { value: 'E1EDL20 ?? null', width: 2 },
  ],
};

/** The route's settings, two messages with like faults, and what their cause has to name. */
const CASES = {
  'a broken line': [{}, ['{"a":}\n', '1\n2\n{"longer name": oops}\n'], /JSON/],
  'broken JSON': [{ read: { format: 'json' } }, ['[{"a":1},', '[\n\n{"a":1},{"b":22},'], /cut short/],
  'a wrong XML tag': [{ read: { format: 'xml', path: '/a/b' } }, ['<a><b></c></a>', '<a>\n\n<b>text</c></a>'], /tag/],
  'a long row': [
    { read: { format: 'csv' } },
    ['a,b\n1,2\n1,2,3\n', 'a,b\n1,2\n3,4\n1,2,3,4\n'],
    /cells|fields|columns/,
  ],
  'a wrong type': [
    { read: { format: 'csv', types: { 'Price 2': { type: 'decimal' } } } },
    ['Price 2,b\nx,1\n', `Price 2,b\n1,1\n${'long '.repeat(50)},1\n`],
    /Price 2/,
  ],
  'an X12 miscount': [
    { read: { format: 'x12' } },
    [x12('0001', 'BEG*00~SE*9'), x12('A77', 'BEG*00~N1*ST~SE*12')],
    /SE01/,
  ],
  'an EDIFACT miscount': [
    { read: { format: 'edifact' } },
    [edifact('1', "BGM+220'UNT+9"), edifact('M2', "BGM+220'DTM+1'UNT+12")],
    /UNT01/,
  ],
  'a bad fixed number': [
    { read: { format: 'fixed', fields: [{ name: 'QTY', type: 'zoned', digits: 3 }] } },
    ['1#2\n', '123\n?!1\n'],
    /QTY/,
  ],
  'a large number': [{ write: packed }, ['{"a":1234}\n', '{"a":1}\n{"a":-1.5e30}\n'], /\(a\)/],
  'a long text': [
    { write: packed },
    ['{"a":1,"E1EDL20":"abc"}\n', '{"a":1,"E1EDL20":"it\'s \\"long\\""}\n'],
    /E1EDL20/,
  ],
  'a missing character': [
    { write: { format: 'csv', encoding: 'ibm037' } },
    ['{"name":"€"}\n', '{"name":"Łódź"}\n'],
    /name/,
  ],
  'a missing field': [{ map: { b: 'order.line2' } }, ['{}\n', '\n{"a":1}\n'], /order\.line2/],
  'a key that is no text': [{ key: 'k' }, ['{"k":{"a":1}}\n', '{"k":{"b":[true],"c":null}}\n'], /key/],
};

test.each(Object.entries(CASES))(
  '%s has one cause, whatever its place and value',
  async (_, [{ read, ...to }, messages, named]) => {
    const rules = await rulesOf(to, read && { read });
    const causes = [];
    for (const message of messages) {
      const cause = entriesOf(rules, [message]).then((entries) => entries.find(({ dead }) => dead).dead.cause);
      causes.push(await cause.catch((error) => causeOf('read', error.message)));
    }
    expect(causes[1]).toBe(causes[0]);
    expect(causes[0]).toMatch(named);
  },
);

test('a refusal keeps its HTTP status, and drops the numbers in its body', () => {
  expect(causeOf('deliver', 'to erp: 422 Unprocessable Entity: order 4711 is unknown')).toBe(
    'deliver: to erp: 422 Unprocessable Entity: order # is unknown',
  );
  expect(causeOf('deliver', 'the receiver refused it: 400 Bad Request')).toContain('400 Bad Request');
});

test('each destination of an item loses its line', () => {
  expect(causeOf('map', 'to a: line 7: map: x finds nothing; to b: line 7: map: y finds nothing')).toBe(
    'map: to a: map: x finds nothing; to b: map: y finds nothing',
  );
});
