import fc from 'fast-check';
import jsonata from 'jsonata';
import { ItemError, parseJson, stringifyJson } from '#core';
import { compileExpression } from '../index';

/** A block of two expressions is never compiled. */
const interpreted = (source) => `(0; ${source})`;
const json = async (source, input = {}) => stringifyJson(await compileExpression(source).value(input, {}));
const written = (parts, ...holes) =>
  fc.tuple(...holes).map((values) => parts.map((part, at) => part + (values[at] ?? '')).join(''));
const words = (text) => fc.constantFrom(...text.split(' '));

describe.each([
  ['compiled', (source) => source],
  ['interpreted', interpreted],
])('%s', (_, form) => {
  const item = parseJson(`{
    "id": 12345678901234567891, "amount": 12345678901234567890123456.78, "sci": 1.2345678901234567891e5, "vast": 1e9999,
    "ids": [12345678901234567893, 7, -12345678901234567891, 12345678901234567891, -12345678901234567892],
    "lines": [{"qty": 3, "price": 1.1}, {"qty": 7, "price": 0.07}, {"qty": 3, "price": 19.99}]
  }`);
  const ASCENDING = '[-12345678901234567892,-12345678901234567891,7,12345678901234567891,12345678901234567893]';

  test.each([
    ['3 * 1.1', '3.3'],
    ['$number("19.99") * 100', '1999'],
    ['[0.1 + 0.2 = 0.3, 0.3 - 0.1 >= 0.2, 0.1 * 3 in [0.3]]', '[true,true,true]'],
    ['[5.5 % 0.2, -7 % 2, id % 97]', '[0.1,-1,4]'],
    ['9007199254740991 + 2', '9007199254740993'],
    ['[id + 1, -id, $abs(-id), id - id]', '[12345678901234567892,-12345678901234567891,12345678901234567891,0]'],
    ['amount * 1.19', '14691357892469135789246913.5682'],
    ['[0.3 / 0.1, 1 / 8, amount / 100]', '[3,0.125,123456789012345678901234.5678]'],
    ['[2 / 3, -100 / 7]', '[0.6666666666666666666666666666666667,-14.28571428571428571428571428571429]'],
    ['0.10000000000000000001 - 0.1', '0.00000000000000000001'],
    ['«{12345678901234567891 + 1}»', '"12345678901234567892"'],
    ['[-1e-999 < 0, vast > id, id < 12345678901234567892, -id < -12345678901234567890]', '[true,true,true,true]'],
    ['$sum(lines.(qty * price))', '63.76'],
    ['[$sum(ids), $sum(id), $sum([])]', '[8,12345678901234567891,0]'],
    ['[$average([0.1, 0.2]), $max(ids), $min(ids)]', '[0.15,12345678901234567893,-12345678901234567892]'],
    ['[$round(2.665, 2), $round(2.675, 2), $round(-2.5), $round(1.15 * 10), $round(250, -2)]', '[2.66,2.68,-2,12,200]'],
    [
      '[$roundHalfUp(2.665, 2), $roundHalfUp(1.005, 2), $roundHalfUp(-2.5), $roundHalfUp(250, -2)]',
      '[2.67,1.01,-3,300]',
    ],
    ['[$round(id, 1e9), $round(id, -1e9), $roundHalfUp(missing, 2)]', '[12345678901234567891,0]'],
    ['[amount.$floor(), amount ~> $ceil()]', '[12345678901234567890123456,12345678901234567890123457]'],
    ['[$floor(4.35 * 100), $ceil(1.1 * 100)]', '[435,110]'],
    ['[$power(1.1, 2), $power(2, 70), $power(2, -3), $power(0, 0)]', '[1.21,1180591620717411303424,0.125,1]'],
    ['$round($power(1 + 0.05 / 12, 360), 20)', '4.46774431400613221243'],
    ['[$power(1000, 1 / 3), $sqrt(1.21), $sqrt(2)]', '[10,1.1,1.414213562373095048801688724209698]'],
    ['[$number(id), $number("0xFFFFFFFFFFFFFFFF")]', '[12345678901234567891,18446744073709551615]'],
    ['$parseInteger("12,345,678,901,234,567,891", "#,##0")', '12345678901234567891'],
    ['[$parseInteger("1,234", "#,##0"), $parseInteger(" -012 ", "000")]', '[1234,-12]'],
    ['[$parseInteger("21st", "0;o"), $parseInteger("twelve", "w"), $parseInteger("XIV", "I")]', '[21,12,14]'],
    ['[$parseInteger("١٢", "١"), $parseInteger("1.000", "#.##0"), $parseInteger(missing, "0")]', '[12,1000]'],
    ['$string(1234567890.123456 + 0.000001)', '"1234567890.123457"'],
    ['0.0001 * 0.001 & " " & 1e21 & " " & sci', '"0.0000001 1000000000000000000000 123456.78901234567891"'],
    [
      '$string({"a": [id], "b": {}}, true)',
      JSON.stringify('{\n  "a": [\n    12345678901234567891\n  ],\n  "b": {}\n}'),
    ],
    ['$formatNumber(amount, "#,##0.0")', '"12,345,678,901,234,567,890,123,456.8"'],
    ['$formatNumber(-2 / 3, "0.###;(0.###)")', '"(0.667)"'],
    ['$formatNumber(0.575, "0%")', '"58%"'],
    ['$formatNumber(1000 / 3, "0,00", {"decimal-separator": ",", "grouping-separator": "."})', '"333,33"'],
    ['$formatInteger(id, "0000000000000000000000")', '"0012345678901234567891"'],
    ['$formatBase(id, 16)', '"ab54a98ceb1f0ad3"'],
    ['$sort(ids)', ASCENDING],
    ['ids^($)', ASCENDING],
    ['$reverse(ids^(>$))', ASCENDING],
    ['$sort(ids, function($a, $b) { $a > $b })', ASCENDING],
    ['lines^(>qty / 9, >price).price', '[0.07,19.99,1.1]'],
    ['$distinct([0.1 + 0.2, 0.3, id, id + 0, sci, sci * 1])', '[0.3,12345678901234567891,1.2345678901234567891e5]'],
    ['$reduce(lines, function($total, $line) { $total + $line.qty * $line.price }, 0)', '63.76'],
    ['$map([1.005, 2 / 3], $roundHalfUp(?, 2))', '[1.01,0.67]'],
    ['function($a, $b)<na<n>:n> { $a + $sum($b) }(1, id)', '12345678901234567892'],
    ['[ids[4 / 3], ids[[4 / 3]], ids[$$.id]]', '[7,7]'],
    ['[$substring("abcdef", 0, 10 / 3), $pad("", 10 / 3, "x"), $split("a,b,c", ",", 4 / 3)]', '["abc","xxx","a"]'],
    ['$spread([id, {"a": id}])', '[12345678901234567891,{"a":12345678901234567891}]'],
    ['({"a": id} ~> |**|{}, "text"|)', '{"a":12345678901234567891}'],
  ])('%s is %s', async (source, expected) => {
    expect(await json(form(source), item)).toBe(expected);
  });

  test.each([
    ['id % 0', /divides by zero/],
    ['$power(0, -1)', /divides by zero/],
    ['vast + 1', /more than 1000 digits/],
    ['1e-999 * 0.1', /more than 1000 digits/],
    ['$power(9, 999999999999)', /more than 1000 digits/],
    ['$power(0.9, 999999999999)', /more than 1000 digits/],
    ['$power(-1, id)', /more than 1000 digits/],
    ['$reduce([1..60], function($a, $b) { $a * $a }, 1.1)', /more than 1000 digits/],
    ['$round(1, 0.5)', /whole number/],
    ['$roundHalfUp("1")', /Argument 1 of function "roundHalfUp"/],
    ['$sum([id, "1"])', /array of "numbers"/],
    ['$merge(id)', /array of "objects"/],
    ['[id, "a"]^($)', /Type mismatch/],
    ['{id: 1}', /got: 12345678901234567891$/],
    ['$number("12abc")', /"12abc"/],
    ['$parseInteger("1,234", "0")', /"1,234" is not a whole number/],
    ['$parseInteger("12.7", "#,##0")', /"12.7" is not a whole number/],
    ['$parseInteger("12-", "0")', /"12-" is not a whole number/],
    ['$parseInteger("1,234th", "0;o")', /"1,234th" is not a whole number/],
  ])('%s fails', async (source, message) => {
    const error = await json(form(source), item).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ItemError);
    expect(error.message).toMatch(message);
  });
});

/** Decimal text, often at the edges of what a double holds, or at a half. */
const decimal = fc
  .tuple(fc.constantFrom(1, 2, 3, 7, 8, 14, 15, 16, 17, 28), fc.constantFrom(0, 0, 1, 2, 2, 3, 8, 15, 16, 25, -10))
  .chain(([length, scale]) => {
    const most = 10n ** BigInt(length) - 1n;
    const units = fc.oneof(
      fc.bigInt(-most, most),
      fc.bigInt(-most, most).map((n) => (n / 5n) * 5n),
    );
    return units.map((n) => `${n}e${-scale}`);
  });

describe('against fractions of whole numbers', () => {
  function fraction(text) {
    const [, whole, decimals = '', exponent = '0'] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(text);
    const shift = BigInt(Number(exponent) - decimals.length);
    return shift < 0 ? [BigInt(whole + decimals), 10n ** -shift] : [BigInt(whole + decimals) * 10n ** shift, 1n];
  }
  const size = (n) => (n < 0n ? -n : n);
  const plus = ([a, b], [c, d]) => [a * d + c * b, b * d];
  const minus = (x, [c, d]) => plus(x, [-c, d]);
  const times = ([a, b], [c, d]) => [a * c, b * d];
  const over = ([a, b], [c, d]) => [c < 0n ? -a * d : a * d, b * size(c)];
  const floor = ([a, b]) => (a - (((a % b) + b) % b)) / b;
  const ends = ([a, b]) => (a * 10n ** 300n) % b === 0n;
  function nearest(x, places, toEven) {
    const unit = fraction(`1e${-places}`);
    const [a, b] = over(x, unit);
    let whole = (2n * size(a) + b) / (2n * b);
    if (toEven && (2n * size(a) + b) % (2n * b) === 0n) whole -= whole % 2n;
    return times([a < 0n ? -whole : whole, 1n], unit);
  }
  const leadingPlace = ([a, b]) => String((size(a) * 10n ** 300n) / b).length - 300;
  const divided = (x) => (ends(x) ? x : nearest(x, 34 - leadingPlace(x), true));

  const ORACLE = {
    'a + b': plus,
    'a - b': minus,
    'a * b': times,
    'a / b': (a, b) => divided(over(a, b)),
    'a % b': (a, b) => minus(a, times(b, [over(a, b)[0] / over(a, b)[1], 1n])),
    '-a': ([a, b]) => [-a, b],
    '$sum([a, b, a])': (a, b) => plus(a, plus(b, a)),
    '$average([a, b, b])': (a, b) => divided(over(plus(a, plus(b, b)), [3n, 1n])),
    '$power(a, 3)': (a) => times(a, times(a, a)),
    '$sqrt(a * a)': ([a, b]) => [size(a), b],
    '$floor(a)': (a) => [floor(a), 1n],
    '$ceil(a)': ([a, b]) => [-floor([-a, b]), 1n],
    '$round(a, places)': (a, _, places) => nearest(a, places, true),
    '$roundHalfUp(a, places)': (a, _, places) => nearest(a, places, false),
    '$number($formatNumber(a, "0.00"))': (a) => nearest(a, 2, true),
    '$max([a, b])': (a, b) => (minus(a, b)[0] > 0n ? a : b),
    'a < b ? 1 : 0': (a, b) => [minus(a, b)[0] < 0n ? 1n : 0n, 1n],
    'a < a + b * 1e-30 ? 1 : 0': (_, b) => [b[0] > 0n ? 1n : 0n, 1n],
  };

  test.each(Object.entries(ORACLE))('%s', (source, oracle) => {
    const { value } = compileExpression(`$string(${source})`);
    const divisor = decimal.filter((text) => !text.startsWith('0'));
    fc.assert(
      fc.property(decimal, divisor, fc.integer({ min: -2, max: 8 }), (a, b, places) => {
        const text = value(parseJson(`{"a": ${a}, "b": ${b}, "places": ${places}}`), {});
        expect(text).toMatch(/^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$/);
        expect(minus(fraction(text), oracle(fraction(a), fraction(b), places))[0]).toBe(0n);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

test('compiled and interpreted arithmetic agree', async () => {
  const { number } = fc.letrec((tie) => {
    const any = tie('number');
    return {
      number: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(words('a b list[0]'), decimal),
        { weight: 4, arbitrary: written`((${any}) ${words('+ - * / %')} (${any}))` },
        written`${words('- $abs $floor $ceil $number')}(${any})`,
        written`$${words('round roundHalfUp power')}(${any}, ${words('0 2 -1')})`,
        written`$${words('sum average min max')}([list, ${any}])`,
        written`((${any}) ${words('< <= = != >= > in')} (${any}) ? a : b)`,
        written`$number((${any}) & "")`,
      ),
    };
  });
  const outcome = (source, input) => json(source, input).catch((error) => error.message.split(': ').at(-1));
  await fc.assert(
    fc.asyncProperty(number, decimal, decimal, async (source, a, b) => {
      const input = parseJson(`{"a": ${a}, "b": ${b}, "list": [${b}, ${a}]}`);
      const expected = await outcome(interpreted(source), input);
      expect(expected).toMatch(/^-?\d|divides by zero/);
      expect(await outcome(source, input)).toBe(expected);
      if (/^-?\d/.test(expected)) expect(compileExpression(source).value(input, {})).not.toBeInstanceOf(Promise);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a long number is laid out as JSONata lays out a short one', async () => {
  const picture = written`${words('0 # #,##0 000 #,##,##0')}${words(' .0 .00# .### .000,000')}${words('  e0 e00 ;(0.0) ‰')}`;
  await fc.assert(
    fc.asyncProperty(fc.integer(), fc.nat(12), picture, async (units, scale, picture) => {
      // The last digit makes no tie, so that one more, far behind it, changes nothing.
      const digits = `${units || ''}1`;
      const format = (number) => `$formatNumber(${number}, "${picture}")`;
      const expected = await jsonata(format(`${digits}e${-scale}`)).evaluate({});
      expect(await json(format(`${digits}.00000000000000000001e${-scale}`))).toBe(JSON.stringify(expected));
    }),
    { seed: 1, numRuns: 500 },
  );
});
