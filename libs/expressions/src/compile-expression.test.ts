import fc from 'fast-check';
import jsonata from 'jsonata';
import { ExactNumber, ItemError, parseJson, stringifyJson } from '#core';
import { compileCheck } from './compile-expression';
import { compileExpression, expressionSetting, nameTable } from './index';

/** A block of two expressions is never compiled. */
const interpreted = (source) => `(0; ${source})`;
const find = async (source, input = {}, bindings = {}) => compileExpression(source).find(input, bindings);

const NAMES = ['a', 'b', 'text'];
const name = fc.constantFrom(...NAMES);
const scalar = fc.constantFrom(0, 1, 2, -1, 1.5, '', 'a', 'b c', '7', true, false, null);
const { data } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, tie('data'), fc.array(tie('value'), { maxLength: 3 }), tie('rows')),
  rows: fc.array(tie('data'), { maxLength: 3 }),
  data: fc.dictionary(name, tie('value'), { minKeys: 1, maxKeys: NAMES.length, noNullPrototype: true }),
}));
const written = (parts, ...holes) =>
  fc.tuple(...holes).map((values) => parts.map((part, at) => part + (values[at] ?? '')).join(''));
const words = (text) => fc.constantFrom(...text.split(' '));
const { expression } = fc.letrec((tie) => {
  const any = tie('expression');
  const step = fc.oneof(
    { weight: 5, arbitrary: name },
    written`${name}[${words('0 1 -1 ')}]`,
    written`${name}[${any}]`,
    written`${name}[${any}][${words('0 -1 a')}]`,
    words('* ** $ $$ $root'),
    fc.oneof(written`(${any})`, written`{"a": ${any}}`),
  );
  return {
    expression: fc.oneof(
      { maxDepth: 3, depthSize: 'medium' },
      fc.oneof(name, scalar.map(JSON.stringify), words('$ a.b b.a.a')),
      { weight: 5, arbitrary: fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => steps.join('.')) },
      { weight: 3, arbitrary: written`(${any}) ${words('+ - * / % = != < <= > >= & and or in ?? ?:')} (${any})` },
      written`(${any}) ? (${any}) : (${any})`,
      fc.oneof(written`-(${any})`, written`(${any})[${any}]`, written`«x{${any}}»`),
      written`[${any}, ${any}]`,
      written`{"a": ${any}, ${words('"b" "a" a')}: ${any}}`,
      written`$${words('string number boolean not exists type count sum max round length trim uppercase join keys reverse distinct')}(${any})`,
      written`(${any}) ~> $${words('substring contains split append pad lookup')}(${words('1 "a" -3 b')})`,
      written`$replace(${any}, "b", "$1")`,
    ),
  };
});

async function outcome(evaluate) {
  try {
    return JSON.stringify(await evaluate());
  } catch (error) {
    return error;
  }
}

test('gives what JSONata gives, compiled and interpreted', async () => {
  let synchronous = 0;
  const numRuns = 1000;
  await fc.assert(
    fc.asyncProperty(expression, fc.oneof({ weight: 5, arbitrary: data }, fc.array(data)), async (source, input) => {
      const json = JSON.stringify(input);
      const own = JSON.parse(json);
      const expected = await outcome(() => jsonata(source).evaluate(own, { root: own }));
      // JSONata's results are not to be trusted once it has changed its input.
      fc.pre(JSON.stringify(own) === json);
      for (const form of [source, interpreted(source)]) {
        const actual = await outcome(() => {
          const found = compileExpression(form).find(input, { root: input });
          if (!(found instanceof Promise)) synchronous++;
          return found;
        });
        fc.pre(!/not a finite number/.test(actual?.message));
        if (typeof expected === 'object') expect(actual).toBeInstanceOf(Error);
        else expect(actual).toBe(expected);
        expect(JSON.stringify(input)).toBe(json);
      }
    }),
    { seed: 1, numRuns },
  );
  expect(synchronous).toBeGreaterThan(numRuns / 3);
});

test.each([
  'a.b[0].c',
  'lines[qty > 1].{"sku": sku, "all": tags[]}',
  '$message.name & "-" & $item.index',
  'a ?? null',
  'kind in ["a", "b"] and $not($exists(b))',
  '$round($sum(lines.(qty * price)), 2)',
  '$substring($trim(" abc "), 0, 2) ~> $uppercase()',
  '$fromMillis($toMillis("2026-01-02"), "[Y][M01]")',
])('%s needs no promise', (source) => {
  expect(compileExpression(source).find({ lines: [{ qty: 2, price: 3 }] }, {})).not.toBeInstanceOf(Promise);
});

describe.each([
  ['compiled', (source) => source],
  ['interpreted', interpreted],
])('%s', (_, form) => {
  const LONG = '12345678901234567891';
  const item = parseJson(`{"n":${LONG},"s":"00${LONG}","f":1234567890123.456,"list":[1,${LONG}],"none":[]}`);

  test.each([
    ['n', LONG],
    ['{"x": [n]}', `{"x":[${LONG}]}`],
    ['list[-1]', LONG],
    ['$count({"x": n}.**)', '2'],
    ['{"x": n}.*', LONG],
    ['n.text', undefined],
    ['$count({"x": [{"a": 1}, {"a": 2}]}.{"y": x.a}.**)', '3'],
    ['missing ?? []', '[]'],
    ['$keys(n)', undefined],
    ['$lookup(n, "text")', undefined],
    ['$type(n)', '"number"'],
    ['n & ""', `"${LONG}"`],
    ['$string([n])', `"[${LONG}]"`],
    ['f & ""', '"1234567890123.456"'],
    ['$string(0.1 + 0.2)', '"0.3"'],
    ['$number(s)', LONG],
    [`-${LONG}`, `-${LONG}`],
    [`missing ?? ${LONG}`, LONG],
    [`[n = ${LONG}, n = 12345678901234567892, n != 1, n in list, n > 5, n ? 1 : 0]`, '[true,false,true,true,true,1]'],
    ['({"n": n, "f": f} ~> |$|{"x": 1}|)', `{"n":${LONG},"f":1234567890123.456,"x":1}`],
    ['$eval("[" & n & "]")', `[${LONG}]`],
    ['constructor', undefined],
    ['__proto__', undefined],
    ['list.length', undefined],
    ['{"__proto__": 1}', '{"__proto__":1}'],
    ['$map(["1"], $number)', '1'],
    ['$pad(?, 3, "x")("a")', '"axx"'],
  ])('%s is %s', async (source, json) => {
    const found = await find(form(source), item);
    expect(found === undefined ? found : stringifyJson(found)).toBe(json);
  });

  test.each([
    ['1 / 0', /not a finite number/],
    ['{"f": $sum}', /f is a function/],
    ['function() { 1 }', /is a function/],
    ['"1" > 0', /\$number\(\), or read.types/],
    ['$uppercase(1)', /Argument 1 of function "uppercase"/],
    ['[1..10000000]', /more than 1000000 values/],
    ['$pad("", 1e9)', /more than 64 MiB/],
    ['$count([1..999].$pad("", 9e6))', /more than 64 MiB/],
    ['$reduce([1..40], function($a, $b) { $a & $a }, "x")', /more than 64 MiB/],
    ['($f := function($n) { 1 + $f($n) }; $f(1))', /too deeply/],
  ])('%s fails', async (source, message) => {
    // The clock stands still, or on a busy machine the limit of time would come before that of depth.
    const clock = jest.spyOn(Date, 'now').mockReturnValue(0);
    const error = await find(form(source)).catch((thrown) => thrown);
    clock.mockRestore();
    expect(error).toBeInstanceOf(ItemError);
    expect(error.message).toMatch(message);
    expect(error.message).toContain(source);
  });

  test('reads $message and $item through getters', async () => {
    const scope = Object.create({
      id: 'm.2',
      index: 2,
      message: Object.create({ name: 'a.csv', headers: { x: 'y' } }),
    });
    const found = await find(form('[$item, $message.name, $message.headers.x]'), {}, { scope });
    expect(found).toEqual([{ id: 'm.2', index: 2 }, 'a.csv', 'y']);
  });

  test('leaves an empty list alone when it groups', async () => {
    expect(await find(form('none{"k": 1}'), item)).toEqual({ k: 1 });
    expect(item.none).toEqual([]);
  });
});

test.each([
  '($f := function() { $f() }; $f())',
  '$contains($pad("", 60, "a") & "!", /^(a+)+$/)',
  'list[$count($$.list[$ > 0]) = 0]',
])('stops %s at the time limit', async (source) => {
  const list = Array.from({ length: 200_000 }, (_, at) => at);
  await expect(find(source, { list })).rejects.toThrow(/more than 2 seconds/);
});

test('finds every match of a pattern in a long text', async () => {
  expect(await find('$replace($, /(\\s)+/, "_")', 'a  b '.repeat(2000))).toBe('a_b_'.repeat(2000));
});

test('value, list and test', () => {
  const path = compileExpression('a.b');
  expect(() => path.value({}, {})).toThrow('a.b finds nothing');
  expect([{}, { a: { b: 1 } }].map((input) => path.list(input, {}))).toEqual([[], [1]]);
  expect([[0], {}, new ExactNumber('1e999')].map((b) => path.test({ a: { b } }, {}))).toEqual([false, false, true]);
});

test.each([
  ['a == 1', /Compare with =/],
  ['a <> 1', /Write !=/],
  ['007', /'"007"'/],
  ['Order No', /backticks/],
  ['$mesage.id', /\$mesage, which is not/],
  ['', /cannot be empty/],
  [Number('12345678901234567891'), /quotes/],
])('the setting refuses %p', (source, message) => {
  expect(expressionSetting.safeParse(source).error.issues[0].message).toMatch(message);
});

test('the setting takes a number or a boolean as its text', () => {
  expect([1.5, true].map((value) => expressionSetting.parse(value))).toEqual(['1.5', 'true']);
});

describe('the fields that an expression reads', () => {
  test.each([
    ['a.b & "-" & $message.name', ['a']],
    ['$uppercase(a) in ["X", b]', ['a', 'b']],
    ['$string()', undefined],
    ['$lookup("a")', undefined],
    ['a@$v.b', undefined],
    ['a.$root.b', undefined],
    ['*', undefined],
  ])('of %s are %j', (source, fields) => expect(compileExpression(source).fields).toEqual(fields));

  test('are all that it needs', async () => {
    const outcome = (source, input) => find(source, input, { root: input }).catch(({ message }) => message);
    let narrowed = 0;
    const property = fc.asyncProperty(expression, data, async (source, input) => {
      const { fields } = compileExpression(source);
      const part = Object.fromEntries(Object.entries(input).filter(([key]) => fields?.includes(key) ?? true));
      if (Object.keys(part).length < Object.keys(input).length) narrowed++;
      expect(await outcome(source, part)).toEqual(await outcome(source, input));
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
    expect(narrowed).toBeGreaterThan(100);
  });
});

test('an expression is compiled once, and one for `verify` gives no other its variables', () => {
  expect(compileExpression('a.b + 1')).toBe(compileExpression('a.b + 1'));
  compileCheck('$trailer.count');
  expect(() => compileExpression('$trailer.count')).toThrow('only read.verify has');
});

test('a look-up that is compiled again reads the table that has its name by then', async () => {
  for (const ours of ['old', 'new']) {
    nameTable('renamed', { generation: 0, ready() {}, recheck() {}, find: () => ({ ours }) });
    expect(await find('$table("renamed", "a").ours')).toBe(ours);
  }
});
