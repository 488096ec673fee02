import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { parse } from 'yaml';
import { compileExpression } from '#expressions';
import { inspectConfig } from '../index';
import { editorSchema } from '../publishing/editor-schema';
import { cellText } from './cell-text';

const root = mkdtempSync(join(tmpdir(), 'millrace-rows-'));
afterAll(() => rmSync(root, { recursive: true }));

async function inspect(files, env = {}, only = undefined) {
  const folder = mkdtempSync(join(root, 'p'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const found = await inspectConfig(join(folder, 'm.yaml'), env, {}, only);
  const report = found.describe(found.problems).map((line) => line.replaceAll(`${folder}/`, ''));
  return { ...found, folder, report };
}

const OUT = 'folder: { path: out }';
/** The destination is on line 6. */
const template = (destination, name = 'o-${each.id}', file = 'p.csv') => `tables: { p: { file: ${file}, key: id } }
routes:
  ${name}:
    each: p
    from: [{ http: {} }]
    to: { d: { ${destination} } }
`;
const withCell = (destination, cell) =>
  inspect({ 'm.yaml': template(destination, undefined, 'p.json'), 'p.json': JSON.stringify([{ id: 'a', x: cell }]) });

test('makes a route of each row of a file as Excel saves it', async () => {
  const { config, folder } = await inspect({
    'm.yaml': template(
      "batch: { count: '${each.Most items:-5}', window: '${each.wait:-}', message: '${each.whole}' }, folder: { path: 'out/${each.id}' }",
    ),
    'p.csv': '\uFEFFid;Most items;wait;whole\r\nACME;10;2s;TRUE\r\n0012;;;FALSE\r\n;;;\r\n',
  });
  expect(config.routes.map(({ name, to: [{ batch, target }] }) => [name, batch, target.path])).toEqual([
    ['o-ACME', { count: 10, window: 2000, message: true }, join(folder, 'out/ACME')],
    ['o-0012', { count: 5, window: 60_000, message: false }, join(folder, 'out/0012')],
  ]);
  expect(config.files).toEqual([join(folder, 'm.yaml'), join(folder, 'p.csv')]);
});

test('any cell is the same text within any quotes of an expression', () => {
  const signs = fc.constantFrom(...'"\'`\\{}<>«»$/*\n &a');
  const quotes = fc.constantFrom(['"', '"'], ["'", "'"], ['<<', '>>'], ['/* " */ \'', "'"]);
  const holds = fc.property(fc.string({ unit: signs }), quotes, (cell, [before, after]) => {
    const source = before + cellText(cell, 'expression', { before, after }) + after;
    expect(compileExpression(source).value({}, {})).toBe(cell);
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});

test.each([
  [`when: 'a = "\${each.x}"', ${OUT}`, '" or "', { when: 'a = "\\u0022 or \\u0022"' }],
  [`when: 'a > \${each.x}', ${OUT}`, '-1.5', { when: 'a > (-1.5)' }],
  [`key: '\`\${each.x}\`', ${OUT}`, 'Order No', { key: '`Order No`' }],
  ["http: { url: 'https://h/${each.x}/a' }", '../b?{c}', { target: { url: 'https://h/..%2Fb%3F%7Bc%7D/a' } }],
  ["http: { url: '${each.x}/a' }", 'https://h/b', { target: { url: 'https://h/b/a' } }],
  [
    "http: { url: 'https://h', headers: { a: '${each.x}' } }",
    '{b: [c]} #',
    { target: { headers: { a: '{b: [c]} #' } } },
  ],
  ["folder: { path: '${each.x}/out' }", '/srv/a', { target: { path: '/srv/a/out' } }],
])('%s takes %s', async (destination, cell, expected) => {
  expect((await withCell(destination, cell)).config.routes[0].to[0]).toMatchObject(expected);
});

test.each([
  [`when: 'a = \${each.x}', ${OUT}`, '1 or true', 'is no number'],
  [`key: '\`\${each.x}\`', ${OUT}`, 'a` & `b', 'has a backtick'],
  ["folder: { path: 'out/${each.x}' }", '..', 'would lead elsewhere'],
  ["folder: { path: 'out/${each.x}' }", 'a/b', 'has a slash'],
  ["folder: { path: '${each.x}/out' }", '', 'is empty'],
  ["s3: { bucket: b, prefix: '${each.x}' }", 'a/../b', 'would lead elsewhere'],
  ["folder: { path: out, name: '${each.x}-{seq}' }", '{key}', 'has a brace'],
  ["http: { url: 'https://h/${each.x}/a' }", '..', 'would lead elsewhere'],
  ["http: { url: 'https://${each.x}.example.com' }", 'other.test/', "a host's name"],
  ["http: { url: 'https://h', auth: { bearer: '${each.x}' } }", '', 'is empty, because ${each.x} is'],
  ["folder: { path: '${each.idd}' }", '', 'Did you mean id?'],
])('%s refuses "%s"', async (destination, cell, why) => {
  const { report } = await withCell(destination, cell);
  expect(report).toEqual([expect.stringMatching(/^m.yaml:6:\d+: routes.o-a.to.d.* \(row 1 of p.json\)$/)]);
  expect(report[0]).toContain(why);
});

test.each([[`windw: 1, ${OUT}`], [`when: 'a == "\${each.id}" "', ${OUT}`], ["batch: { count: '${each.id}' }, " + OUT]])(
  'one mistake in { %s } is one line for 50 rows',
  async (destination) => {
    const ids = Array.from({ length: 50 }, (_, n) => `p${n}`);
    const { report } = await inspect({ 'm.yaml': template(destination), 'p.csv': ['id', ...ids].join('\n') });
    expect(report).toEqual([expect.stringContaining('(row 2 of p.csv; also rows 3, 4, 5, 6, 7 and 44 more)')]);
  },
);

test.each([
  ['o-${each.id}', 'id\na\nb\na\n', 'm.yaml:1:11: tables.p: p.csv: rows 2 and 4 have the same key, "a".'],
  [
    'o-${each.x}',
    'id,x\na,1\nb,1\n',
    'routes.o-1 is also the name that row 2 gives. Each row needs its own. (row 3 of',
  ],
  ['${each.id}', 'id\n0012\n', 'Put a word before the cell'],
  ['o-${each.id}', 'id\na b\n', 'is not a usable name'],
  ['o-${each.id}', 'id\n${HOME}\n', 'cannot have the variable HOME in its name'],
  ['o', 'id\na\n', 'needs a column in its name'],
  ['o-${each.id}', 'id,x\na,1\nb,1,2\n', 'p.csv: line 3'],
  ['o-${each.id}', '', 'p.csv: it is empty'],
])('the name %s with %j is refused', async (name, csv, error) => {
  const { report } = await inspect({ 'm.yaml': template(OUT, name), 'p.csv': csv });
  expect(report).toEqual([expect.stringContaining(error)]);
});

describe('secrets in cells', () => {
  const files = {
    'm.yaml': template("http: { url: '${each.url}', auth: { bearer: '${each.token}' } }"),
    'p.csv': 'id,url,token\na,https://h/?k=sesame,${A}\nb,${B_URL},${B}\nc,https://h,sesame\n',
  };

  test('are filled in, and never printed', async () => {
    const { config, print } = await inspect(files, { A: 'sesame', B: 'sesame', B_URL: 'https://sesame' });
    expect(config.routes[0].to[0].target.auth.bearer).toBe('sesame');
    const printed = print(['o-a', 'o-b', 'o-c']);
    expect(printed).not.toContain('sesame');
    expect(parse(printed).routes['o-b'].to.d.http).toEqual({ url: '${B_URL}', auth: { bearer: '${B}' } });
  });

  test('are needed only for the chosen routes, and the others stay configured', async () => {
    const { config, routes } = await inspect(files, { A: 'a' }, ['o-a']);
    expect(config.routes.map(({ name }) => name)).toEqual(['o-a', 'o-b', 'o-c']);
    expect(routes.map(({ name }) => name)).toEqual(['o-a', 'o-c']);
    const { report } = await inspect(files, { B_URL: 'https://h' }, ['o-b']);
    expect(report).toEqual([expect.stringMatching(/needs the variable B,.*\(row 3 of p.csv\)/)]);
  });
});

describe('include', () => {
  const main = `include: ['routes/**/*.yaml']\nx-base: &base { from: [{ http: {} }], to: { d: { ${OUT} } } }\n`;

  test("adds routes and tables, with the main file's anchors and folder", async () => {
    const { config, folder } = await inspect({
      'm.yaml': main,
      'routes/a.yaml': 'routes: { a: { <<: *base, ceiling: 3 } }',
      'routes/eu/b.yaml': template(OUT),
      'routes/empty.yaml': '# Nothing yet',
      'routes/..data/a.yaml': 'routes: { a: *base }',
      'p.csv': 'id\nb\n',
    });
    expect(config.routes.map(({ name, to }) => [name, to[0].target.path])).toEqual([
      ['a', join(folder, 'out')],
      ['o-b', join(folder, 'out')],
    ]);
    expect(config.files).toContain(join(folder, 'routes/**/*.yaml'));
  });

  test.each([
    ['routes:\n  b: { <<: *base, ceiling: 0 }', 'routes/b.yaml:2:19: routes.b.ceiling must be at least 1.'],
    ['\nroutes: { a: *base }', 'routes/b.yaml:2:11: routes.a is already set on line 1 of routes/a.yaml.'],
    ['routes:\n\tb: 1', 'routes/b.yaml:2:1: YAML does not allow tabs'],
    ['include: c.yaml', 'routes/b.yaml:1:1: include can be set only in m.yaml.'],
  ])('%j is reported in its file', async (text, error) => {
    const files = { 'm.yaml': main, 'routes/a.yaml': 'routes: { a: *base }', 'routes/b.yaml': text };
    expect((await inspect(files)).report).toEqual([expect.stringContaining(error)]);
  });

  test('an editor accepts both kinds of file', () => {
    const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(editorSchema()));
    const texts = [main, template(`batch: { count: '\${each.n}' }, ${OUT}`), template(OUT, 'a b')];
    expect(texts.map((text) => isValid(parse(text)))).toEqual([true, true, false]);
  });
});

test.each([
  ['$table("pp", a)', 'names the table pp, which is not under tables. Did you mean p?'],
  ['$table("p", a, b)', 'gives 2 keys for the table p, whose key is id.'],
])('%s is refused', async (source, error) => {
  expect((await withCell(`key: '${source}', ${OUT}`, '')).report).toEqual([expect.stringContaining(error)]);
});
