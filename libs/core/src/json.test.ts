import fc from 'fast-check';
import { MAX_NESTING, parseJson, stringifyJson } from './json';
import { ExactNumber } from './value';

test.each([
  '9007199254740993',
  '-0.10000000000000000001',
  '1e400',
  '1E-400',
  '123456789012345.678',
  '12345678901234567e2',
])('%s keeps its digits wherever it stands', (number) => {
  const exact = new ExactNumber(number);
  expect(parseJson(` ${number}\n`)).toStrictEqual(exact);
  expect(parseJson(`{"a" :\n ${number}}`)).toEqual({ a: exact });
  expect(stringifyJson(parseJson(`[${number}, {"a": [1, ${number}]}]`))).toBe(`[${number},{"a":[1,${number}]}]`);
});

test.each([
  '9007199254740992',
  '0.30000000000000004',
  '1.50000000000000000000',
  '1e300',
  '0e999',
  '100000000000000000000000',
])('%s is a plain number', (number) => expect(parseJson(`[${number}]`)).toEqual([Number(number)]));

test('a number of usual size is written with no exponent', () => {
  expect(stringifyJson({ a: [1e21, -1.5e-7], b: 1e300, c: 1e-300 })).toBe(
    '{"a":[1000000000000000000000,-0.00000015],"b":1e+300,"c":1e-300}',
  );
});

test('digits in a string stay text', () => {
  expect(parseJson('{"a":"x:90071992547409931"}')).toEqual({ a: 'x:90071992547409931' });
});

test.each(['1', '9007199254740993'])('__proto__ is a plain key, and the last duplicate wins, beside %s', (number) => {
  const value = parseJson(`{"__proto__":{"x":1},"n":0,"n":${number}}`);
  expect(value.x).toBeUndefined();
  expect(stringifyJson(value)).toBe(`{"__proto__":{"x":1},"n":${number}}`);
});

test('nesting is limited, and brackets in strings do not count', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(stringifyJson(parseJson(nested(MAX_NESTING)))).toBe(nested(MAX_NESTING));
  expect(() => parseJson(nested(MAX_NESTING + 1))).toThrow('nested more than 256');
  expect(parseJson(JSON.stringify(`"${nested(1000)}`))).toHaveLength(2001);
});

test('any JSON survives beside any integer', () => {
  const property = fc.property(fc.json(), fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }), (json, integer) => {
    const plain = JSON.stringify(JSON.parse(json));
    const written = stringifyJson(parseJson(`[${plain},${integer}]`));
    expect(JSON.stringify(JSON.parse(written)[0])).toBe(plain);
    expect(written.slice(written.lastIndexOf(','))).toBe(`,${integer}]`);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
