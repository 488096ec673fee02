import fc from 'fast-check';
import { chunksOf, readerFor, readMessage, readWith } from '../testing/conformance';

const WANTED = ['a', '__proto__', 'é.("'];
const space = fc.constantFrom('', '', '', ' ', '\t ');
const name = fc.constantFrom('"a"', '"b"', '"ab"', '"\\u0061"', '"__proto__"', '"é.(\\""', '"éx(\\""');
const scalar = fc.oneof(
  fc.constantFrom(
    '0',
    '-1.50',
    '1e400',
    '12345678901234567891',
    'true',
    'null',
    '"a long text, \\"}\\\\"',
    '"\\ud800"',
  ),
  fc.string({ unit: 'grapheme', maxLength: 15 }).map((text) => JSON.stringify(text)),
);
const listOf = (entry, open, close) =>
  fc
    .tuple(space, fc.array(entry, { maxLength: 4 }))
    .map(([gap, all]) => open + gap + all.join(`${gap},${gap}`) + gap + close);
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 6 }, scalar, tie('object'), listOf(tie('value'), '[', ']')),
  object: listOf(
    fc.tuple(name, space, tie('value')).map(([key, gap, value]) => `${key}${gap}:${gap}${value}`),
    '{',
    '}',
  ),
}));
const damaged = fc
  .tuple(object, fc.nat(), fc.nat(1), fc.constantFrom('', ...',:"\\{}[]0.e-x\x01\n'))
  .map(([text, at, cut, put]) => [...text].toSpliced(at % text.length, cut, put).join(''));

const plain = ({ items, ...rest }) => ({ ...rest, items: items.map(({ json, line }) => ({ json, line })) });

test.each([
  ['ndjson', (texts) => texts.join('\n')],
  ['json', (texts) => `[${texts.join(',\n')}]`],
  ['json', (texts) => texts[0]],
])('%s gives the same items and faults when only some fields are wanted', (format, join) => {
  const open = readerFor({ format }, WANTED);
  let skimmed = 0;
  const texts = fc.array(fc.oneof(object, object, damaged), { minLength: 1, maxLength: 3 });
  const property = fc.property(texts, fc.constantFrom(40, 10_000), (some, chunkBytes) => {
    const chunks = chunksOf(join(some), chunkBytes);
    const reading = readWith(open, chunks);
    expect(plain(reading)).toEqual(plain(readMessage({ format }, chunks)));
    for (const { json, fields } of reading.items.filter((item) => item.fields)) {
      skimmed++;
      expect(Object.keys(fields)).toEqual(Object.keys(JSON.parse(json)).filter((key) => WANTED.includes(key)));
      expect(fields.a).toEqual(readMessage({ format: 'json' }, json).values[0].a);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(skimmed).toBeGreaterThan(300);
});

test.each([
  '{"a":1,}',
  '{"b":[1,]}',
  '{"b":[1, ]}',
  '{"b":{"c":1, }}',
  '{"b":01}',
  '{"b":1 "a":2}',
  '{"b":"\\x"}',
  '{"a":1}}',
  '{"b":[}]}',
])('%s is still a fault', (line) =>
  expect(readWith(readerFor({ format: 'ndjson' }, ['a']), line)).toMatchObject({ items: [], faults: [{}] }),
);

test('an item over the limit is still refused', () => {
  const { faults, values } = readWith(
    readerFor({ format: 'json', maxItemBytes: 20 }, []),
    '[{"b":"ééééééééé"},{"b":1}]',
  );
  expect([faults.length, values]).toEqual([1, [{ b: 1 }]]);
});
