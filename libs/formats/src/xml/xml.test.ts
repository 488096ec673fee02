import fc from 'fast-check';
import { chunksOf, conformance, readerFor, readMessage, readWith, writeBatch } from '../testing/conformance';
import { encodingNamed } from '../text/encoding';
import { FIELDS_BEFORE_A_PATTERN } from './plain-fields';

const write = { format: 'xml' };
const read = { ...write, path: '/r/i' };
const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
const rewritten = async (message, settings = {}, batched = true) =>
  String(await writeBatch({ ...write, ...settings }, readMessage(read, message).items, batched)).replace(
    DECLARATION,
    '',
  );

test.each(
  conformance([
    {
      name: 'elements',
      read: { ...read, arrays: ['one'] },
      message: `\ufeff${DECLARATION}<r xmlns:p="urn:p"><h/>\r\n<p:i p:id="007">\r\n <a> é😀&amp;<![CDATA[<]]><!-- c --></a><a/><one u="kg">5</one></p:i><i>x</i></r>\n`,
      values: [{ '@id': '007', a: [' é😀&<', ''], one: [{ '@u': 'kg', '#text': '5' }] }, 'x'],
    },
    ...['ISO-8859-1', 'IBM037', 'UTF-16LE', 'UTF-16BE'].map((encoding) => ({
      name: `declared ${encoding}`,
      read,
      write: { ...write, encoding },
      message: encodingNamed(encoding).encode(`<?xml version="1.0" encoding="${encoding}"?><r><i>é</i></r>`),
      values: ['é'],
    })),
  ]),
)('%s', (_title, check) => check());

test.each([
  [{ path: undefined }, '\n<?xml version="1.0"?><r><a>1</a></r>', [{ a: '1' }]],
  [{ path: '//i' }, '<r><i>1</i><g><i><i>2</i></i></g></r>', ['1', { i: '2' }]],
  [{ path: '/p:r/*' }, '<r><a>1</a><b>2</b></r>', ['1', '2']],
  [{}, '<r/>', []],
  [{ allowEmpty: true }, '<r><h/></r>', []],
  [{}, '<r><i p:a="1" a="2"/></r>', [{ '@p:a': '1', '@a': '2' }]],
  [{}, '<r><i><__proto__>1</__proto__><constructor/></i></r>', [JSON.parse('{"__proto__":"1","constructor":""}')]],
  [{ encoding: 'utf-8' }, '<?xml version="1.0" encoding="utf-16"?><r><i>é</i></r>', ['é']],
])('reads %j from %j', (settings, message, values) => {
  const reading = readMessage({ ...read, ...settings }, message);
  expect([reading.values, reading.error]).toEqual([values, undefined]);
});

test.each([
  ['<r><item/></r>', 'no element at /r/i; it has /r/item'],
  ['<r>\n<i></b></r>', 'line 2, column 7 is not well-formed'],
  ['<r><i/>', 'cut short'],
  ['<!DOCTYPE r [<!ENTITY e "text">]><r><i>&e;</i></r>', 'never expanded'],
  ['<!DOCTYPE r [<!ENTITY e SYSTEM "absent.txt">]><r><i>&e;</i></r>', 'never expanded'],
  [`<r><i>${'<a>'.repeat(200)}`, 'nested more than 120'],
  ['<?xml version="1.0" encoding="utf-16"?><r/>', 'its bytes are not in it'],
  [Buffer.from('<r><i>é</i></r>', 'latin1'), 'not valid utf-8'],
])('refuses a broken message, case %#', (message, error) => {
  expect(readMessage(read, message).error).toContain(error);
});

test('an item over the limit fails alone, and endless text fails the message', () => {
  const small = { ...read, maxItemBytes: 100 };
  const { values, faults } = readMessage(small, `<r><i>1</i>\n<i>${'<a>x</a>'.repeat(50)}</i><i>3</i></r>`);
  expect([values, faults[0].error]).toEqual([['1', '3'], expect.stringContaining('the i on line 2 is larger')]);
  expect(readMessage(small, chunksOf(`<r><!--${'x'.repeat(21e6)}`, 1e6)).error).toContain('with no tag');
});

test.each([
  '<p:i q:a="1"><q:b>1</q:b><p:b>2</p:b><c xmlns=""><d xmlns:z="urn:z" z:e="&#10;"/></c></p:i>',
  '<i><a>1</a><a>2</a><b/><a>3</a></i>',
  '<i>one <b>two</b> <b>three</b> four</i>',
])('writes back %s as it was', async (item) => {
  const message = `<r xmlns="urn:d" xmlns:p="urn:p" xmlns:q="urn:q">\n${item}\n</r>\n`;
  expect(await rewritten(message)).toBe(message);
});

test('an item takes its inherited namespaces to another root, or stands alone with them', async () => {
  const message = '<r xmlns="urn:d" xmlns:p="urn:p"><i><p:a/></i></r>';
  const item = '<i xmlns="urn:d" xmlns:p="urn:p"><p:a/></i>\n';
  expect(await rewritten(message, { root: 'all' })).toBe(`<all>\n${item}</all>\n`);
  expect(await rewritten(message, {}, false)).toBe(item);
});

test('a mapped item is written with the names and namespaces of the settings', async () => {
  const settings = { ...write, root: 'o:All', element: 'One', namespaces: { default: 'urn:d', o: 'urn:o' } };
  expect(String(await writeBatch(settings, [{ value: { '@n': 1, 'o:a': [true, null] } }]))).toBe(
    `${DECLARATION}<o:All xmlns="urn:d" xmlns:o="urn:o">\n<One n="1"><o:a>true</o:a><o:a/></One>\n</o:All>\n`,
  );
});

test.each([
  [{ 'a b': 1 }, '"a b" cannot be a name'],
  [{ '@xmlns:a="x" b': 1 }, 'cannot be a name'],
  [{ 'p:a': 1 }, 'the prefix of p:a is not declared'],
  [{ a: '\x00' }, 'a holds the character U+0000'],
  [{ a: [[1]] }, 'a is a list'],
])('refuses to write %j', (value, error) => expect(writeBatch(write, [{ value }])).rejects.toThrow(error));

test('any text survives in an element and an attribute', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a <>&"\']\t\r\né😀') });
  const property = fc.asyncProperty(fc.record({ '@a': text, b: text }), async (value) => {
    expect(readMessage(write, await writeBatch(write, [{ value }], false)).values).toEqual([value]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [read, 'i'],
  [{ ...read, arrays: ['b'] }, 'i'],
  [{ format: 'idoc-xml' }, 'IDOC'],
])(
  'plain fields, which bypass the parser unless a chunk cuts them, give what the parser gives: %j',
  (settings, item) => {
    const text = fc.string({ unit: fc.constantFrom(...'xxxx é😀\n\r\t\x85\u2028]>', '&amp;', '\r\n'), maxLength: 3 });
    const name = fc.constantFrom('a', 'b', 'a.b', 'p:a');
    const { content } = fc.letrec((tie) => ({
      content: fc
        .array(fc.oneof(fc.constantFrom('\n ', '\r\n'), tie('element'), tie('element'), text), { maxLength: 5 })
        .map((parts) => parts.join('')),
      element: fc
        .tuple(
          name,
          fc.constantFrom('', '', ' SEGMENT="1"', ' p:k="v"'),
          fc.oneof({ maxDepth: 3 }, text, tie('content')),
        )
        .map(([tag, attribute, inner]) => `<${tag}${attribute}>${inner}</${tag}>`),
    }));
    const fault = fc.constantFrom(
      '',
      '',
      '',
      '<a>x</b>',
      '<a>\x01</a>',
      '<a>]]></a>',
      '<1>x</1>',
      '<a-b>x</a.b>',
      '<!--<a>x</a>--><![CDATA[><a>x</a>]]>',
    );
    const property = fc.property(
      fc.constantFrom('1.0', '1.1'),
      content,
      content,
      fault,
      (version, usual, other, last) => {
        const messageOf = (...items) =>
          `<?xml version="${version}"?>${' '.repeat(256)}<r>${items.map((inner) => `<${item}>${inner}</${item}>`).join('')}</r>`;
        const message = messageOf(usual, other, usual + other, other + usual + last);
        const open = readerFor(settings);
        readWith(open, messageOf(...Array(FIELDS_BEFORE_A_PATTERN + 1).fill(usual)));
        expect(readWith(open, message)).toEqual(readMessage(settings, chunksOf(message, 1)));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 400 });
  },
);

test.each(['Smith & Sons', 'AT&T'])('names the "&" in %s, however far the next ";" is', (name) => {
  for (const later of ['', '<i>a;b</i>']) {
    const { error } = readMessage(read, `<r>\n<i>${name}</i>\n<i/>\n${later}</r>`);
    expect(String(error)).toMatch(/"&" after the tag on line 2 .*&amp;/);
  }
});

test('writes numbers without an exponent', async () => {
  const text = String(await writeBatch(write, [{ value: { a: 0.0000001, b: 1e21 } }]));
  expect(text).toContain('<a>0.0000001</a><b>1000000000000000000000</b>');
});
