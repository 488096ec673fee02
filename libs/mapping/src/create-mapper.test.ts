import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig } from '#config';
import { parseJson, UsageError } from '#core';
import { createMapper } from './create-mapper';

const LONG = '12345678901234567891';
const folder = mkdtempSync(join(tmpdir(), 'millrace-mapping-'));
afterAll(() => rmSync(folder, { recursive: true }));

const message = { id: 'm', source: 'in', name: 'a.json', path: 'a.json', receivedAt: '', headers: { tenant: 't' } };
const scope = { message, id: 'm.1', index: 1 };

function mapperFor(destinations, settings = {}) {
  const to = Object.fromEntries(
    Object.entries(destinations).map(([name, own]) => [name, own.http ? own : { folder: { path: name }, ...own }]),
  );
  const routes = { orders: { from: [{ http: {} }], ...settings, to } };
  return createMapper(parseConfig(JSON.stringify({ routes }), join(folder, 'millrace.yaml')).routes[0]);
}

async function prepare(destination, value, settings) {
  return (await mapperFor({ out: destination }, settings)).prepare({ value }, scope);
}

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

describe('routing', () => {
  test('passes an item on at once, with the JSON that it came as', async () => {
    const mapper = await mapperFor({ out: { key: 'region' } });
    expect(mapper.expand).toBeUndefined();
    expect(mapper.prepare({ value: { region: 7 }, json: '{"region": 7.0}' }, scope)).toEqual({
      dropped: false,
      outputs: [{ destination: 0, key: '7', data: '{"region": 7.0}\n', verbatim: true }],
    });
  });

  test.each([
    ['compiled', 'net'],
    ['interpreted', '($n := net; $n)'],
  ])('a fault for one destination does not stop the next (%s)', async (_, net) => {
    const mapper = await mapperFor({
      broken: { map: { net, price: `${net}.gross` } },
      other: { when: 'false' },
      mapped: { key: net, map: { total: net, file: '$message.name' } },
    });
    const item = { value: parseJson(`{"net":${LONG}}`), json: '{}', line: 4 };
    expect(await mapper.prepare(item, scope)).toEqual({
      dropped: false,
      outputs: [{ destination: 2, key: LONG, data: `{"total":${LONG},"file":"a.json"}\n`, verbatim: false }],
      faults: [{ stage: 'map', destination: 'broken', error: `line 4: map: field price: ${net}.gross finds nothing` }],
    });
    expect((await mapper.prepare(item, scope, ['mapped'])).faults).toBeUndefined();
    expect((await mapper.prepare(item, scope, ['other'])).faults).toMatchObject([{ destination: 'other' }]);
  });

  const http = { url: 'http://127.0.0.1:1/shops/{shop}?note={note}', params: { shop: 'a', note: '".."' } };

  test.each([
    [{ when: 'a = 1' }, 2, 'route', /no destination takes/],
    [{ key: 'b.c' }, 1, 'route', /b\.c finds nothing/],
    [{ key: 'a' }, [1, 2], 'route', /a gives an array/],
    [{ key: 'a' }, 'é'.repeat(513), 'route', /more than 1024 bytes/],
    [{ key: 'a' }, '\ud800', 'route', /not valid Unicode/],
    ...['..', '.', '', null, 'x/../y'].map((a) => [{ http }, a, 'route', /shop .* would change the path/]),
    [{ batch: { totals: { sum: 'a' } } }, '1,5', 'batch', /totals\.sum: a gives "1,5"/],
    [{ batch: { expect: 'a' } }, 0, 'batch', /whole number from 1/],
    [{ batch: { bytes: 13 }, write: { format: 'json' } }, 'ééé', 'batch', /batch\.bytes is 13/],
    [{ write: { format: 'raw' } }, 1, 'write', /raw/],
  ])('%j refuses case %#', async (destination, a, stage, error) => {
    expect(await prepare(destination, { a })).toMatchObject({
      outputs: [],
      faults: [{ stage, error: expect.stringMatching(error) }],
    });
  });

  test('fills in parameters and batch rules from the item before map', async () => {
    const batch = { until: 'end', expect: 'of', totals: { weight: 'lines.kg' } };
    const value = { a: 5, end: true, of: '003', lines: [{ kg: 0.1 }, { kg: '0.20' }, { kg: null }] };
    expect((await prepare({ http, batch, map: { x: '1' } }, value)).outputs).toMatchObject([
      { params: '{"shop":"5","note":".."}', last: true, expect: 3, totals: { weight: '0.3' } },
    ]);
  });

  test('takes an item that fills batch.bytes exactly', async () => {
    expect((await prepare({ batch: { bytes: 11 } }, { a: 'é' })).outputs).toHaveLength(1);
  });

  test('refuses a key or a total that the trailer cannot hold', async () => {
    const trailer = [
      { value: '$batch.key', width: 2 },
      { value: '$batch.totals.sum', type: 'zoned', digits: 2 },
    ];
    const write = { format: 'fixed', fields: [{ value: '"D"', width: 1 }], trailer };
    const mapper = await mapperFor({ out: { key: 'k', batch: { totals: { sum: 'n' } }, write } });
    const stage = async (k, n) => (await mapper.prepare({ value: { k, n } }, scope)).faults?.[0].stage;
    expect([await stage('ab', 99), await stage('ab', 100)]).toEqual([undefined, 'batch']);
    expect([await stage('abc', 1), await stage('abc', 1)]).toEqual(['write', 'write']);
  });

  test('keeps the bytes of a raw message', async () => {
    const bytes = Buffer.from([255, 0]);
    const mapper = await mapperFor({ out: {} }, { read: { format: 'raw' } });
    expect(mapper.prepare({ value: {}, bytes }, scope).outputs).toMatchObject([{ data: bytes, verbatim: false }]);
  });

  test('indexes a dropped item, as far as it can', async () => {
    const index = { sku: 'skus', none: 'missing', bad: 'skus + 1' };
    expect(await prepare({}, { skus: ['a', 2, 'a', null] }, { drop: 'true', index })).toEqual({
      dropped: true,
      outputs: [],
      index: [
        ['sku', 'a'],
        ['sku', '2'],
      ],
    });
  });

  test.each([
    [7, '7'],
    [['a', 1], '["a",1]'],
    ['x'.repeat(2000), expect.stringMatching(/^sha256:.{43}$/)],
    [null, undefined],
    ['', undefined],
  ])('dedupe key %#', async (id, key) => {
    expect((await prepare({}, { id }, { dedupe: { key: 'id' } })).dedupe).toEqual(key);
  });

  test.each([
    ['$message.name', false],
    ['$message.headers.tenant', true],
    ['$lookup($message, "headers").tenant', true],
  ])('%s uses headers: %s', async (key, uses) => {
    expect((await mapperFor({ out: { key } })).usesHeaders).toBe(uses);
  });
});

describe('expand', () => {
  const settings = { read: { types: { 'lines.n': { type: 'integer' } } }, split: 'lines.{"n": n, "of": $root.id}' };

  test('converts, then splits', async () => {
    const { expand } = await mapperFor({ out: {} }, settings);
    expect(expand({ value: { id: 'A', lines: [{ n: '1' }, { n: '2' }] }, json: '{}', line: 3 }, scope)).toEqual([
      { value: { n: 1, of: 'A' }, line: 3 },
      { value: { n: 2, of: 'A' }, line: 3 },
    ]);
    expect(expand({ value: { lines: [{ n: 'x' }] } }, scope)).toMatchObject({ stage: 'types' });
    expect(expand({ value: {} }, scope)).toMatchObject({
      stage: 'split',
      error: expect.stringMatching(/finds nothing/),
    });
  });
});

describe('schema', () => {
  async function problem(schema, json) {
    const { faults } = await prepare({}, parseJson(json), { schema: saved('schema.json', `\ufeff${schema}`) });
    return faults?.[0].error.replace('schema: ', '');
  }
  const draft = (name) => `"$schema":"https://json-schema.org/${name}/schema"`;
  saved('line.json', '{"required":["sku"]}');

  test.each([
    ['{"required":["constructor"]}', '{}', 'constructor is required'],
    ['{"$id":"https://example.com/order.json","items":{"$ref":"line.json"}}', '[{}]', '[0].sku is required'],
    ['{"properties":{"a":{"items":{"$ref":"line.json"}}}}', '{"a":[{}]}', 'a[0].sku is required'],
    ['{"additionalProperties":false}', '{"x":1}', 'x is not allowed'],
    [`{${draft('draft-07')},"properties":{"d":{"format":"date"}}}`, '{"d":"2026-02-30"}', 'd must match format "date"'],
    [`{${draft('draft/2020-12')},"prefixItems":[{"type":"string"}]}`, '[1]', '[0] must be string'],
    ['{"pattern":"^a\\\\-b$"}', '"a-b"', undefined],
    ['{"multipleOf":0.01}', '19.99', undefined],
    ['{"multipleOf":2}', LONG, 'the item must be a multiple of 2'],
    [`{"items":{"type":"integer","maximum":${LONG},"enum":[${LONG}]}}`, `[${LONG}]`, undefined],
    [`{"properties":{"n":{"maximum":${LONG}}}}`, '{"n":12345678901234567892}', `n must be at most ${LONG}`],
    ['{"type":"integer"}', '1.00000000000000000001', 'the item must be integer'],
    ['{"type":"object"}', LONG, 'the item must be object'],
    ['{"uniqueItems":true}', `[${LONG},12345678901234567892]`, undefined],
    ['{"uniqueItems":true}', '[{"a":1,"b":2},{"b":2,"a":1}]', expect.stringMatching(/must not repeat/)],
  ])('%s on %s', async (schema, json, expected) => {
    expect(await problem(schema, json)).toEqual(expected);
  });

  test('adds no default', async () => {
    const schema = saved('default.json', '{"properties":{"a":{"default":1}}}');
    expect((await prepare({}, {}, { schema })).outputs[0].data).toBe('{}\n');
  });

  test.each(['{', '{"type":"strng"}', '{"$ref":"https://example.com/a.json"}'])('cannot load %s', (schema) =>
    expect(problem(schema, '1')).rejects.toThrow(UsageError),
  );
});

describe('a map module', () => {
  test.each([
    ['a.mjs', 'export default async'],
    ['a.cjs', 'module.exports ='],
    ['b.cjs', 'exports.default ='],
  ])('%s changes only its own copy', async (name, start) => {
    const body =
      '(order, { message, item }) => Object.assign(order, { by: `${message.headers.tenant} ${item.id} ${order.n}` })';
    const mapper = await mapperFor({ first: { map: saved(name, `${start} ${body}`) }, second: {} });
    const { outputs } = await mapper.prepare({ value: parseJson(`{"n":${LONG}}`) }, scope);
    expect(outputs.map(({ data }) => data)).toEqual([`{"n":${LONG},"by":"t m.1 ${LONG}"}\n`, `{"n":${LONG}}\n`]);
  });

  test('fails only the item that it goes wrong on', async () => {
    const map = saved(
      'faulty.cjs',
      `const acts = {
        raise() { throw new Error('no price'); }, nothing() {}, nan: () => ({ price: NaN }), round: (item) => item.n + 1,
        cycle: (item) => (item.self = item), exit: () => process.exit(), async spin() { await 0; for (;;); },
        fine: () => (process.send?.('ready'), { at: new Date(0) }),
      };
      module.exports = (item) => acts[item.act](item);`,
    );
    const mapper = await mapperFor({ out: { map } });
    const errors = {
      raise: /faulty\.cjs: no price/,
      nothing: /returned nothing/,
      nan: /price is not a finite number/,
      round: /too many digits/,
      cycle: /contains itself/,
      exit: /process\.exit/,
      spin: /within 5 seconds/,
    };
    const run = (act) => mapper.prepare({ value: parseJson(`{"act":"${act}","n":${LONG}}`) }, scope);
    await Promise.all(
      Object.entries(errors).map(async ([act, error]) => {
        const [bad, good] = await Promise.all([run(act), run('fine')]);
        expect(bad.faults).toMatchObject([{ stage: 'map', error: expect.stringMatching(error) }]);
        expect(good.outputs[0].data).toBe('{"at":"1970-01-01T00:00:00.000Z"}\n');
      }),
    );
  });

  test.each(['module.exports = 1', 'module.exports = ('])('%s is refused at the start', (text) =>
    expect(mapperFor({ out: { map: saved('wrong.cjs', text) } })).rejects.toThrow(
      /destination out: .*wrong\.cjs cannot be loaded/,
    ),
  );
});

test.each([
  [{ key: 'region', when: 'paid' }, { dedupe: { key: 'id' } }, ['id', 'paid', 'region']],
  [{}, {}, []],
  [{ key: '$string()' }, {}, undefined],
  [{ map: { id: 'id' } }, {}, undefined],
  [{ write: { format: 'csv' } }, {}, undefined],
  [{}, { split: 'lines' }, undefined],
])('a destination %j on a route with %j needs the fields %j', async (out, settings, fields) => {
  expect((await mapperFor({ out }, settings)).fields).toEqual(fields);
});
