import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exposureProblems, loadConfig, parseConfig } from './index';

const HOST_KEY = `SHA256:${'a'.repeat(43)}`;
const SMALLEST = `routes:
  orders:
    from:
      - folder: { path: inbox }
      - http: {}
    to:
      warehouse:
        batch: { count: 1000 }
        folder: { path: outbox }
`;

const parse = (text, env = {}) => parseConfig(text, '/srv/gate/millrace.yaml', env);
const withRoute = (settings, env = {}) => parse(`routes:\n  r: { from: [{ http: {} }], ${settings} }`, env).routes[0];
const withDestination = (settings, env = {}) => withRoute(`to: { d: { ${settings} } }`, env).to[0];

test('fills in every default', () => {
  expect(parse(SMALLEST)).toMatchObject({
    file: '/srv/gate/millrace.yaml',
    files: ['/srv/gate/millrace.yaml'],
    warnings: [],
    store: { prefix: 'millrace', durability: 'disk' },
    retention: { trace: 7 * 86_400_000, payload: 86_400_000, disk: 2 ** 31 },
    routes: [
      {
        name: 'orders',
        from: [
          {
            kind: 'folder',
            name: 'folder-1',
            path: '/srv/gate/inbox',
            recursive: false,
            every: 1000,
            settle: 2000,
            after: 'archive',
            archive: '.archive',
            unreadable: '.unreadable',
          },
          { kind: 'http', name: 'http-2', public: false, maxBytes: 20 * 2 ** 20 },
        ],
        read: { format: 'json', maxExpandedBytes: 2 ** 34, maxArchiveBytes: 2 ** 30 },
        ceiling: 500,
        perJob: 200,
        concurrency: 4,
        backlog: { items: 1_000_000, bytes: 2 ** 28 },
        to: [
          {
            name: 'warehouse',
            batch: { count: 1000, window: 60_000 },
            write: { format: 'ndjson' },
            order: 'key',
            concurrency: 8,
            retry: { delay: 1000, maxDelay: 300_000 },
            onRefusal: 'isolate',
            target: {
              kind: 'folder',
              path: '/srv/gate/outbox',
              name: '{route}-{destination}-{time}-{seq}.{ext}',
              exists: 'wait',
            },
          },
        ],
      },
    ],
  });
});

test('is plain data', () => {
  expect(JSON.parse(JSON.stringify(parse(SMALLEST)))).toEqual(parse(SMALLEST));
});

test.each([
  ['{}', 60_000],
  ['{ until: last }', 60_000],
  ['{ message: false }', 60_000],
  ['{ window: 10m, idle: 1s }', 600_000],
  ['{ idle: 1s, count: 5 }', undefined],
  ["{ schedule: '0 18 * * *' }", undefined],
  ['{ message: true }', undefined],
])('the window of batch: %s is %s', (batch, window) => {
  expect(withDestination(`batch: ${batch}, folder: { path: out }`).batch.window).toBe(window);
});

test('a reply route has a short window and no order', () => {
  const route = withRoute(
    "reply: { destination: d }, to: { d: { batch: {}, http: { url: 'http://erp/', results: { each: $ } } } }",
  );
  expect(route.reply).toEqual({ destination: 'd', timeout: 90_000, maxWaiting: 100 });
  expect(route.to[0]).toMatchObject({
    order: 'none',
    batch: { window: 20 },
    target: { method: 'POST', timeout: 30_000 },
  });
});

test('raw input is written raw', () => {
  const { to } = withRoute('read: { format: raw }, to: { d: { write: { compress: gzip }, folder: { path: out } } }');
  expect(to[0].write).toMatchObject({ format: 'raw', compress: 'gzip' });
});

test('local paths start at the file, and remote ones stay as written', () => {
  const { store, routes } = parse(`
store: { tls: { ca: ca.pem }, spill: { folder: { path: ../spill } } }
routes:
  r:
    from: [{ sftp: { host: h, user: u, privateKey: id, hostKey: '${HOST_KEY}', path: in, archive: done } }]
    schema: order.json
    to: { d: { map: map.js, rate: 1/2s, http: { url: 'https://erp/', tls: { cert: c.pem, key: /k.pem } } } }
`);
  expect(store).toMatchObject({ tls: { ca: '/srv/gate/ca.pem' }, spill: { kind: 'folder', path: '/srv/spill' } });
  expect(routes[0]).toMatchObject({
    schema: '/srv/gate/order.json',
    from: [{ kind: 'sftp', port: 22, every: 10_000, path: 'in', archive: 'done', privateKey: '/srv/gate/id' }],
    to: [
      {
        map: '/srv/gate/map.js',
        rate: { count: 1, periodMs: 2000 },
        target: { tls: { cert: '/srv/gate/c.pem', key: '/k.pem' } },
      },
    ],
  });
});

describe('variables', () => {
  test('give text, numbers, booleans and durations', () => {
    const env = { N: '25', ON: 'true', WAIT: '5s' };
    const { batch, target } = withDestination(
      "batch: { count: '${N}', message: '${ON}', window: '${WAIT}' }, folder: { path: '/${N}/${SUB:-out}' }",
      env,
    );
    expect(batch).toEqual({ count: 25, message: true, window: 5000 });
    expect(target.path).toBe('/25/out');
  });

  test('are only text, whatever they hold', () => {
    const PASSWORD = "a: {b} #c ${OTHER} $& 'd";
    expect(parse(`store:\n  password: \${PASSWORD}\n${SMALLEST}`, { PASSWORD }).store.password).toBe(PASSWORD);
  });

  test('with an empty default leave a setting unset', () => {
    const config = parse(`store:\n  url: \${URL:-}\n  prefix: \${P:-}\nserver:\n  token: \${T:-}\n${SMALLEST}`, {
      T: '',
    });
    expect(config.store).toEqual({ prefix: 'millrace', durability: 'disk' });
    expect(config.server).toEqual({});
  });

  test('can be escaped', () => {
    expect(parse(`store:\n  password: a$\${b}\n${SMALLEST}`).store.password).toBe('a${b}');
  });
});

test.each(['123456', '007', '1.10', '1e3', '0x1F', '12345678901234567890', 'true', 'True'])(
  'an unquoted %s stays as written where text is wanted',
  (password) => {
    expect(parse(`store: { password: ${password} }\n${SMALLEST}`).store.password).toBe(password);
  },
);

test('anchors and merges share settings among many routes', () => {
  const others = Array.from({ length: 200 }, (_, n) => `  r${n}: { ceiling: 7, <<: *base }`);
  const base = '  base: &base { from: [{ http: {} }], ceiling: 9, perJob: 3, to: { d: { folder: { path: out } } } }';
  const { routes } = parse(['routes:', base, ...others].join('\n'));
  expect(routes).toHaveLength(201);
  expect(routes[200]).toMatchObject({ name: 'r199', ceiling: 7, perJob: 3 });
});

describe('files', () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-config-'));
  const file = join(folder, 'millrace.yaml');
  afterAll(() => rmSync(folder, { recursive: true }));

  test('a byte order mark, CRLF and no final newline change nothing', async () => {
    writeFileSync(file, `\uFEFF${SMALLEST.trimEnd().replaceAll('\n', '\r\n')}`);
    expect(await loadConfig(file)).toEqual(parseConfig(SMALLEST, file));
  });

  test.each(['utf16le', 'latin1'])('%s is refused', async (encoding) => {
    writeFileSync(file, `# Größe\n${SMALLEST}`, encoding);
    await expect(loadConfig(file)).rejects.toThrow('Save it as UTF-8');
  });

  test('a missing file or a folder says what to do', async () => {
    await expect(loadConfig(join(folder, 'none.yaml'))).rejects.toThrow('millrace init');
    await expect(loadConfig(folder)).rejects.toThrow('is a folder');
  });
});

describe('senseless settings of senders and receivers', () => {
  const folder = 'to: { d: { folder: { path: out } } }';
  test.each([
    ['basic: { user: "a:b", password: p }', /user.*colon/],
    ['basic: { user: a, password: "" }', /password/],
    ['hmac: { header: "x sig", secret: s }', /header's name/],
    ['token: t, hmac: { header: Authorization, secret: s }', /also needed for token/],
    ['answer: { status: 500 }', /status/],
    ['answer: { status: 204, body: ok }', /cannot be sent with status 204/],
    ['answer: { contentType: "text/xml; charset=iso-8859-1", body: grün }', /charset=utf-8/],
  ])('%s', (http, error) => {
    expect(() => parse(`routes:\n  r: { from: [{ http: { ${http} } }], ${folder} }`)).toThrow(error);
  });

  test('answer beside reply', () => {
    const route = `{ from: [{ http: { answer: {} } }], reply: { destination: d }, ${folder} }`;
    expect(() => parse(`routes:\n  r: ${route}`)).toThrow(/answer.*never sent/);
  });

  test.each([
    ['params: { client_secret: x }', /client_secret.*sets itself/],
    ['scope: a, params: { scope: b }', /also set by scope/],
  ])('oauth2 with %s', (settings, error) => {
    const oauth2 = `{ tokenUrl: 'https://id.test', clientId: a, clientSecret: b, ${settings} }`;
    expect(() => withDestination(`http: { url: 'https://api.test', auth: { oauth2: ${oauth2} } }`)).toThrow(error);
  });
});

describe('exposure', () => {
  test.each(['127.0.0.1', '127.8.0.1', '::1', '[::1]', 'localhost', '::ffff:127.0.0.1'])(
    '%s needs no token',
    (host) => {
      expect(exposureProblems(parse(SMALLEST), host)).toEqual([]);
    },
  );

  test.each(['0.0.0.0', '::', '', '192.0.2.1', '127.0.0.1.example.com'])('"%s" needs both tokens', (host) => {
    expect(exposureProblems(parse(SMALLEST), host)).toEqual([
      expect.stringContaining('server.token'),
      expect.stringContaining('route orders'),
    ]);
  });

  test.each([
    '{ token: b }',
    '{ basic: { user: u, password: p } }',
    '{ hmac: { header: x-sig, secret: s } }',
    '{ public: true }',
  ])('http: %s may be exposed', (http) => {
    const config = parse(`server: { token: a }\n${SMALLEST.replace('http: {}', `http: ${http}`)}`);
    expect(exposureProblems(config, '0.0.0.0')).toEqual([]);
  });
});

test('the CSV columns that types names are named columns, unless there is no header', () => {
  const columnsOf = (settings) =>
    withRoute(
      `read: { format: csv, types: { Amount: { type: decimal } }, ${settings} }, to: { d: { folder: { path: o } } }`,
    ).read.columns;
  expect(columnsOf('')).toEqual(['Amount']);
  expect(columnsOf('columns: [Id, Amount]')).toEqual(['Amount', 'Id']);
  expect(columnsOf('header: false, columns: [Id, Amount]')).toEqual(['Id', 'Amount']);
});
