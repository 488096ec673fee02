import fc from 'fast-check';
import { inspectText } from './inspect';

const HOST_KEY = `SHA256:${'a'.repeat(43)}`;
const OUT = 'folder: { path: out }';

function report(text, env = {}) {
  const { problems, describe } = inspectText(text, 'm.yaml', env);
  return describe(problems);
}

const indented = (text, spaces) => text.replace(/^/gm, ' '.repeat(spaces));
/** `settings` start on line 6. */
const destination = (settings) =>
  `routes:\n  r:\n    from: [{ http: {} }]\n    to:\n      d:\n${indented(settings, 8)}\n`;
/** `settings` start on line 3. */
const route = (settings, from = '{ http: {} }', to = OUT) =>
  `routes:\n  r:\n${indented(settings, 4)}\n    from: [${from}]\n    to: { d: { ${to} } }\n`;
const sources = (from, to = OUT) => route('ceiling: 1', from, to);
const top = (settings) => `${settings}\n${destination(OUT)}`;
const file = (settings) => destination(`${settings}\n${OUT}`);
const http = (settings) => destination(`http: { ${settings} }`);
const named = (name) => destination(`folder:\n  path: out\n  name: ${name}`);

const ERRORS = [
  // YAML
  [named('{key}.csv'), 8, 'needs quotes'],
  [named('{key}'), 8, 'needs quotes'],
  [destination('folder: { path: ${OUT}/a }'), 6, 'needs quotes'],
  [file('when: a = 1 ? b : c'), 6, 'needs quotes'],
  [file('key: "a" & b'), 6, 'needs quotes'],
  [file('key: @id'), 6, 'needs quotes'],
  [file('key: [a, b]'), 6, 'quotes'],
  [file('map: { a: $substring(b, 0, 2) }'), 6, 'needs quotes'],
  [file('map: { a: b[0].c }'), 6, 'needs quotes'],
  [file('batch:\n  schedule: */5 * * * *'), 7, 'needs quotes'],
  [sources('{ folder: { path: in, match: *.xml } }'), 4, 'single quotes'],
  [file('batch: { count:5 }'), 6, 'space after it'],
  [file("key: 'a"), 6, 'never closed'],
  [file('batch: { count: 5'), 6, 'not closed'],
  [file('order: none\n key: a'), 6, 'indentation'],
  ['routes:\n\tr: {}', 2, 'tabs'],
  [`${file('key: a')}---\nroutes: {}`, 8, 'one YAML document'],
  [destination('folder: { path: "C:\\data" }'), 6, 'single quotes'],
  [destination('folder: { path: "C:\\temp" }'), 6, 'single quotes'],
  [file('key: a\nkey: b'), 7, 'key is already set on line 6'],
  [file('map: { __proto__: a }'), 6, 'cannot be a name'],
  ['routes: &a { r: *a }', 1, 'aliases expanded'],
  ['', 1, 'routes is required'],
  ['- a', 1, 'The file must be settings'],
  // One setting
  [file('batch: { windw: 1m }'), 6, 'batch.windw is not a setting here. Did you mean window?'],
  [file('batch: { size: 5 }'), 6, 'Did you mean count?'],
  [file('on_refusal: hold'), 6, 'Did you mean onRefusal?'],
  [destination('foldr: { path: out }'), 6, 'Did you mean folder?'],
  [destination('folder: { pth: out }'), 6, 'Did you mean path?'],
  [destination('folder: {}\npath: out'), 7, 'belongs under folder'],
  [file('batch: { key: a }'), 6, 'belongs beside batch'],
  [file('batch: { colour: a }'), 6, 'The settings are count, bytes'],
  [file('write: { newlin: lf }'), 6, 'Did you mean newline?'],
  [route('read: { format: ndjsn }'), 3, 'Did you mean ndjson?'],
  [route('read: { types: { a: { type: decimel } } }'), 3, 'Did you mean decimal?'],
  [file('order: nonee'), 6, 'must be one of key, none. Did you mean none?'],
  [file('batch: { window: 10 }'), 6, 'with its unit'],
  [file('batch: { bytes: lots }'), 6, '20MB'],
  [file('batch: { count: 0 }'), 6, 'must be at least 1'],
  [file('batch: { count: 1.5 }'), 6, 'must be a whole number'],
  [file('batch:'), 6, 'has no value'],
  [file('rate: 5'), 6, '600/m'],
  [file('map: { a: b + }'), 6, 'map.a'],
  [http("url: 'http://a/', timeout: 30d"), 6, 'at most 24d'],
  [http('url: erp.example'), 6, 'starts with http://'],
  [destination('key: a'), 5, 'needs one of folder, sftp, s3, http'],
  [file("http: { url: 'http://a/' }"), 5, 'has folder and http'],
  [destination('sftp: { host: h, user: u, password: p, path: a }'), 6, 'hostKey is required'],
  [destination(OUT).replace('  r:', '  my route:'), 2, 'a letter followed by'],
  [destination(OUT).replace('[{ http: {} }]', '{ http: {} }'), 3, 'must be a list'],
  // Variables
  [file('batch:\n  count: ${N}'), 7, 'needs the variable N, which is not set'],
  [top('server:\n  token: ${EMPTY}'), 2, 'is empty, because ${EMPTY} is'],
  [top('store:\n  password: ${A:b}'), 2, 'neither ${NAME} nor'],
  [destination("folder: { path: '${OUT:-}' }"), 6, 'is required, but ${OUT} is empty'],
  // Between settings
  [file('batch: { idle: 5s }'), 6, 'needs another rule'],
  [file("batch: { schedule: '61 * * * *' }"), 6, 'not a cron time'],
  [file("batch: { schedule: '18:00' }"), 6, 'not a cron time'],
  [file("batch: { schedule: '0 0 30 2 *' }"), 6, 'never comes'],
  [file("batch: { schedule: '0 0 * * *', timezone: Europe/Berln }"), 6, 'Did you mean Europe/Berlin?'],
  [file('batch: { timezone: UTC }'), 6, 'only to schedule'],
  [named("'{sq}.csv'"), 8, 'Did you mean {seq}?'],
  [named("'{date}.csv'"), 8, '{time}'],
  [route('read: { format: csv, types: { a: { type: decimal, decimal: comma } } }'), 3, "one of '.', ','"],
  [named("'../{seq}'"), 8, 'within the folder'],
  [named("'a{seq'"), 8, 'without its partner'],
  [http("url: 'http://a/{id}'"), 6, 'params does not give'],
  [http("url: 'http://a/', params: { id: a }"), 6, 'is not used'],
  [http("url: 'http://{id}/', params: { id: a }"), 6, 'only after the host'],
  [http("url: 'http://u:p@a/'"), 6, 'auth.basic'],
  [http("url: 'http://a/', headers: { Content-Length: 5 }"), 6, 'Millrace manages'],
  [route('reply: { destination: dd }'), 3, 'Did you mean d?'],
  [route('reply: { destination: d }', '{ folder: { path: in } }'), 3, 'needs a caller'],
  [route('reply: { destination: d }', undefined, "batch: {}, http: { url: 'http://a/' }"), 5, 'needs results.each'],
  [route('read: { format: raw }\nsplit: a'), 4, 'a raw message has none'],
  [route('read: { format: raw }', undefined, `write: { format: ndjson }, ${OUT}`), 5, 'would lose the content'],
  [route('read: { format: raw }', undefined, `map: { a: b }, ${OUT}`), 5, 'cannot be written as raw'],
  [sources('{ http: {} }, { http: {} }'), 4, 'second http source'],
  [sources('{ http: { name: a } }, { folder: { name: a, path: in } }'), 4, 'must be unique'],
  [sources(`{ sftp: { host: h, user: u, path: a, hostKey: '${HOST_KEY}' } }`), 4, 'needs password or privateKey'],
  [sources('{ folder: { path: in } }, { folder: { path: ./in/ } }'), 4, 'takes the same files'],
  [sources('{ s3: { bucket: b, recursive: true } }, { s3: { bucket: b, prefix: a/ } }'), 4, 'takes the same files'],
  [sources('{ folder: { path: out } }'), 5, 'its own output'],
  [sources('{ folder: { path: . } }'), 4, 'holds this configuration'],
  [sources('{ folder: { path: in, archive: . } }'), 4, 'the mailbox itself'],
  [top("store: { url: 'redis://a', cluster: { nodes: ['a:1'] } }"), 1, 'cannot stand beside url'],
];

test.each(ERRORS)('error %#: %j', (text, line, hint) => {
  expect(report(text, { EMPTY: '' })).toEqual([expect.stringContaining(hint)]);
  expect(report(text, { EMPTY: '' })[0]).toMatch(new RegExp(`^m.yaml:${line}:\\d+: (?!warning)`));
  expect(inspectText(text, 'm.yaml', { EMPTY: '' }).config).toBeUndefined();
});

test.each([
  [file('concurrency: 4'), 'Set a key, or order: none'],
  [file('batch: { idle: 1m, window: 10s }'), 'window closes the batch first'],
  [file('batch: { totals: { weight: w } }'), 'is never written'],
  [file('retry: { delay: 10m }'), 'Raise maxDelay'],
  [http("url: 'https://a/', tls: { ca: none.pem }"), 'names no file'],
  [sources("{ folder: { path: in, match: '{a/*,*}.xml' } }"), 'recursive: true'],
])('warning %#: %j', (text, hint) => {
  const { warnings } = inspectText(text, 'm.yaml', {}).config;
  expect(warnings).toEqual([expect.stringMatching(/^m.yaml:\d+:\d+: warning: /)]);
  expect(warnings[0]).toContain(hint);
});

test.each([
  file('concurrency: 4\nkey: a'),
  file('concurrency: 4\norder: none'),
  file("batch: { schedule: '0 18 * * MON-FRI', timezone: America/New_York }"),
  named("'{source}/{path}'"),
  sources("{ folder: { path: in, match: '*.a' } }, { folder: { path: in, match: '*.b' } }"),
  sources('{ folder: { path: in } }, { folder: { path: in/below } }, { folder: { path: inner } }'),
  sources("{ folder: { path: out, match: '*.xml' } }"),
  `${destination(OUT)}  next: { from: [{ folder: { path: out } }], to: { d: { folder: { path: last } } } }`,
])('nothing is wrong with %j', (text) => {
  expect(report(text)).toEqual([]);
});

test('reports every error at once, in the order of the file', () => {
  const text = `${file('batch: { windw: 1m, count: none }\nkey: ${KEY}')}  other:
    from: [{ http: {} }]
    to: { d: { batch: { idle: 1s }, ${OUT} } }
retention: { trace: long }`;
  expect(report(text).map((line) => line.split(' ', 2).join(' '))).toEqual([
    'm.yaml:6:18: routes.r.to.d.batch.windw',
    'm.yaml:6:29: routes.r.to.d.batch.count',
    'm.yaml:7:9: routes.r.to.d.key',
    'm.yaml:11:25: routes.other.to.d.batch.idle',
    'm.yaml:12:14: retention.trace',
  ]);
});

test.each([
  'store:\n  url: redis//u:hunter2@a',
  'store:\n  password: !hunter2',
  'store:\n  password: *hunter2',
  'store:\n  password: |hunter2',
  'store:\n  password: @hunter2',
  'store:\n  pasword: hunter2',
  'store: { password:hunter2 }',
  'store: { password: a,hunter2 }',
  'store:\n  password: [hunter2]',
  'store:\n  password: ${A:hunter2}',
  'store:\n  memory: ${SECRET}',
  'store:\n  memory: ${A:-hunter2}',
  'store:\n  tls: { key: "-----BEGIN hunter2" }',
  'server:\n  token: hunter2 b',
])('never repeats the secret in %j', (settings) => {
  const lines = report(top(settings), { SECRET: 'hunter2' });
  expect(lines).toHaveLength(1);
  expect(lines[0]).not.toContain('hunter2');
});

test('any slip of the keyboard gives a configuration or a placed error, never an exception', () => {
  const text = top('store: &s { prefix: a }\nretention:\n  trace: 1d').replace(
    OUT,
    `batch: { count: 5 }\n        map: { a: 'b' }\n        ${OUT}`,
  );
  const edit = fc.tuple(
    fc.nat(text.length),
    fc.nat(12),
    fc.constantFrom('', ...'{}[]:-,*&!|>?#"\'\t\n ~1', '${', '<<: ', '*s', 'null'),
  );
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const edited = edits.reduce((all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut), text);
      const { config, problems, describe } = inspectText(edited, 'm.yaml', {});
      expect(config === undefined).toBe(problems.some(({ warning }) => !warning));
      for (const line of describe(problems)) expect(line).toMatch(/^m.yaml:[1-9]\d*:\d+: \S/);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
