import fc from 'fast-check';
import { duration, indented, size, visible, visibleInColumns } from './wording';

test.each([
  [0, '0 s'],
  [250, '250 ms'],
  [59_600, '1 min'],
  [3_725_000, '1 h 2 min'],
  [86_460_000, '1 d'],
])('%d ms reads as %s', (ms, text) => expect(duration(ms)).toBe(text));

test('a size takes the unit that suits it', () => {
  expect([0, 1023, 1536, 256 * 2 ** 20].map(size)).toEqual(['0 B', '1023 B', '1.5 KiB', '256 MiB']);
});

test('hidden characters become visible, and line ends and tabs stay', () => {
  expect(visible('a\u001b[31m\u202e\rb\r\n\tü\n')).toBe('a\\x1b[31m\\u202e\\x0db\r\n\tü\n');
  expect(visibleInColumns('A\u0000\u009c\tB\r\nC')).toBe('A···B\r\nC');
});

test('indenting JSON alters no value', () => {
  expect(indented('{"id":12345678901234567890,"a":[1.50,"x, {y}"],"b":{}}')).toBe(
    '{\n  "id": 12345678901234567890,\n  "a": [\n    1.50,\n    "x, {y}"\n  ],\n  "b": {}\n}',
  );
  expect(indented('{ not, json }')).toBe('{ not, json }');
  const asJsonDoes = (json) => expect(indented(json)).toBe(JSON.stringify(JSON.parse(json), null, 2));
  fc.assert(fc.property(fc.json({ maxDepth: 5 }), asJsonDoes), { seed: 6 });
});
