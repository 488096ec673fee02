import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspectText } from '../inspect';

const project = mkdtempSync(join(tmpdir(), 'millrace-rules-'));
afterAll(() => rmSync(project, { recursive: true }));
mkdirSync(join(project, 'real'));
symlinkSync('real', join(project, 'link'));
symlinkSync(join(project, 'link'), join(project, 'far'));
symlinkSync('real/../later', join(project, 'dangling'));
symlinkSync('knot', join(project, 'knot'));
symlinkSync('.', join(project, 'here'));

const LISTENING = { address: { host: '127.0.0.1', port: 7400 } };
const folder = (path, more = {}) => ({ folder: { path, ...more } });
const s3 = (prefix, more = {}) => ({ s3: { bucket: 'b', prefix, ...more } });
const sftp = (path, more = {}) => ({
  sftp: { host: 'h', user: 'u', password: 'p', hostKey: `SHA256:${'a'.repeat(43)}`, path, ...more },
});
const post = (url) => ({ http: { url } });
const http = { http: {} };

/** Each route is its source, its destination, and further settings. They are named a, b, c and so on. */
function report(routes, site = LISTENING) {
  const named = routes.map(([from, to, more], at) => [
    'abcd'[at] ?? `r${at}`,
    { from: [from], to: { d: to }, ...more },
  ]);
  const text = JSON.stringify({ routes: Object.fromEntries(named) });
  const { problems, describe } = inspectText(text, join(project, 'm.yaml'), {}, site);
  return describe(problems).map((line) => line.replace(/^\S+ /, ''));
}

const sources = (...from) => from.map((source) => [source, folder('out')]);
const matching = (...globs) => sources(...globs.map((match) => folder('in', { match })));
const error = (text) => [expect.stringMatching(new RegExp(`^routes.*${text}`))];

describe('two sources', () => {
  test.each([
    ['*.csv', 'orders*', 'orders.csv'],
    ['*.{csv,txt}', '*.{xml,txt}', 'x.txt'],
    ['a?.csv', '?[b-d].csv', 'ab.csv'],
    ['!*.csv', '*.xml', 'x.xml'],
    ['**/*.csv', './a.*', 'a.csv'],
    ['*.csv', undefined, 'x.csv'],
    ['[ä-ü]*', 'ö*', 'ö'],
    ['*ORDER*', '*ORDERS*', 'ORDERS'],
    ['*ORDERS*', '*.edi', 'ORDERS.edi'],
  ])('cannot match %s and %s', (a, b, example) => {
    expect(report(matching(a, b))).toEqual(error(`takes the same files as routes.a.*, such as "${example}"`));
  });

  test.each([
    ['*ORDERS*', '*INVOIC*'],
    ['*_orders_*.csv', '*_invoices_*.csv'],
    ['*.csv*', '*.xml*'],
  ])('get a warning for %s and %s, which share only names that have both words', (a, b) => {
    expect(report(matching(a, b))).toEqual([expect.stringMatching(/^warning: .*takes the same files/)]);
  });

  test('are refused for a rival that follows one with a warning', () => {
    expect(report(matching('*ORDERS*.edi', '*.xml', '*INVOIC*')).at(-1)).toMatch(/^routes.c.*same files as routes.b/);
  });

  test.each([
    ['*.csv', '*.xml'],
    ['*.csv', '*.CSV'],
    ['orders_*', 'invoices_*'],
    ['[a-m]*', '[n-z]*'],
    ['*.csv', '!*.csv'],
    ['a*.csv', '!(a*).csv'],
    ['??.csv', '???.csv'],
    ['*.{csv,tmp}', '*.{xml,tmp}'],
  ])('may match %s and %s', (a, b) => {
    expect(report(matching(a, b))).toEqual([]);
  });

  test.each([
    [folder('real'), folder('link')],
    [folder('far/new'), folder('real/new')],
    [folder('dangling'), folder('later')],
    [folder('link', { recursive: true }), folder('real/below')],
    [folder('in/a', { match: 'x*' }), folder('in', { recursive: true, match: '*/*.csv' })],
    [sftp('in', { host: 'H' }), sftp('in/')],
    [s3('in', { endpoint: 'http://s3.test' }), s3('in/', { endpoint: 'http://s3.test/' })],
  ])('cannot be %j and %j', (a, b) => {
    expect(report(sources(a, b))).toEqual(error('takes the same files'));
  });

  test.each([
    [folder('real'), folder('link/below')],
    [folder('knot'), folder('real')],
    [folder('real', { after: 'keep' }), folder('link', { after: 'keep' })],
    [folder('in', { recursive: true, match: 'a/**' }), folder('in/b')],
    [folder('in', { recursive: true, match: 'a*' }), folder('in/a', { match: 'b*' })],
    [folder('in', { recursive: true, archive: 'done' }), folder('in/done')],
    [folder('in', { match: 'a*', marker: '.done' }), folder('in', { match: '*.csv', marker: '.ok' })],
    [folder('in', { match: 'a*.csv', marker: '{stem}.ok' }), folder('in', { match: 'b*.xml', marker: '{stem}.ok' })],
  ])('may be %j and %j', (a, b) => {
    expect(report(sources(a, b))).toEqual([]);
  });

  test('cannot share the marker of files with one stem', () => {
    const from = ['*.csv', '*.{xml,txt}'].map((match) => folder('in', { match, marker: '{stem}.done' }));
    expect(report(sources(...from))).toEqual(error('marker is shared with routes.a'));
  });

  test('are not followed below a path that may not be examined', () => {
    const site = { mayExamine: (path) => path !== project };
    expect(report(sources(folder('real'), folder('link')), site)).toEqual([]);
  });

  test('may be hundreds, each with a match of its own', () => {
    const globs = Array.from({ length: 200 }, (_, at) => `partner${at}_*.csv`);
    expect(report(matching(...globs, '*7_*'))).toEqual(error('takes the same files as routes.a'));
  });
});

test.each([
  [{ match: '/*.csv', recursive: true }, 'remove the /'],
  [{ match: 'a/*.csv' }, 'recursive: true'],
  [{ match: 'a/', recursive: true }, 'has to match files'],
  [{ match: '../*.csv', recursive: true }, 'never taken'],
  [{ match: '.*' }, 'never taken'],
  [{ match: '*.TMP' }, 'never taken'],
  [{ match: '*.done', marker: '.done' }, 'never taken'],
  [{ match: 'ok_*', marker: 'ok_{stem}' }, 'never taken'],
  [{ match: '*.{csv' }, 'brackets'],
])('%j can match nothing', (settings, advice) => {
  expect(report(sources(folder('in', settings)))).toEqual(error(`match can match no file.*${advice}`));
});

test.each([
  [folder('here'), 'holds this configuration'],
  [folder('real', { archive: '../link' }), 'the mailbox itself'],
])('a link does not hide what is wrong with %j', (source, text) => {
  expect(report(sources(source))).toEqual(error(text));
});

describe('routes', () => {
  const sameName = { name: '{filename}' };
  const there = (x, y, a = {}, b = {}) => [
    [folder('x', a), folder('y', x)],
    [folder('y', b), folder('x', y)],
  ];
  const posting = (url) => [
    [http, folder('x')],
    [folder('x'), post(url)],
  ];

  test.each([
    ['folders', there()],
    [
      'a link',
      [
        [folder('real'), folder('y')],
        [folder('y'), folder('link')],
      ],
    ],
    [
      'SFTP and S3',
      [
        [sftp('x'), s3('y')],
        [s3('y'), folder('z')],
        [folder('z'), sftp('x')],
      ],
    ],
    ['a folder below', there({ name: '{key}/{seq}.{ext}' }, {}, {}, { recursive: true })],
    ['the extension that is written', there({}, {}, { match: '*.ndjson' }, { match: 'a-d-*' })],
    ['a name that both match', there(sameName, sameName, { match: 'orders*' }, { match: '*.csv' })],
    ['a name that grows', there({ name: 'x{filename}' }, sameName)],
    ['the marker that is waited for', there({}, { marker: '.ok' }, { marker: '{filename}.ok' })],
    ['archives', sources(folder('x', { archive: '../y' }), folder('y', { archive: '../x' }))],
    ['its own address', posting('http://127.0.0.1:7400/in/a')],
    ['localhost', posting('http://localhost:7400/in/a/?b=c')],
  ])('cannot feed each other by %s', (_, routes) => {
    expect(report(routes)).toEqual(error('feed each other in the circle a -> b -> (c -> )?a for ever'));
  });

  test('cannot post to themselves', () => {
    const routes = [[http, post('http://127.0.0.1:8000/in/a')]];
    expect(report(routes, { address: { host: '0.0.0.0', port: 8000 } })).toEqual(error('its own output'));
  });

  test.each([
    [
      'a chain',
      [
        [folder('x'), folder('y')],
        [folder('y'), post('http://localhost:7400/in/c')],
        [http, folder('z')],
      ],
    ],
    ['output that is not matched', there({}, {}, { match: '*.csv' })],
    ['names that only one matches', there(sameName, sameName, { match: '*.csv' }, { match: '*.xml' })],
    ['a name that stops matching', there({ name: 'x{filename}' }, sameName, { match: '!xx*' })],
    ['a folder below that is not read', there({ name: 'below/{seq}' })],
    ['a mailbox that waits for markers', there({}, {}, { marker: '.done' })],
    [
      'another server',
      [
        [sftp('x'), sftp('y')],
        [sftp('y'), sftp('x', { host: 'other' })],
      ],
    ],
    ['another port', posting('http://127.0.0.1:7401/in/a')],
    ['another host', posting('http://central.test:7400/in/a')],
  ])('are no circle with %s', (_, routes) => {
    expect(report(routes)).toEqual([]);
  });

  test.each([
    [{ when: 'tries < 3' }, {}],
    [{}, { drop: 'done' }],
  ])('get only a warning for a circle that %j or %j may end', (destination, route) => {
    const routes = [
      [folder('x'), folder('y')],
      [folder('y'), { ...folder('x'), ...destination }, route],
    ];
    expect(report(routes)).toEqual([expect.stringMatching(/^warning: .*circle a -> b -> a/)]);
  });
});
