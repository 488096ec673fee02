import { appendFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { parseJson, UnavailableError } from '#core';
import { compileExpression } from '#expressions';
import { workbookOf } from '../xlsx/testing/workbooks';
import { nameTables, tableFileOf } from './route-tables';
import { TableRows } from './table-rows';

const root = mkdtempSync(join(tmpdir(), 'millrace-tables-'));
afterAll(() => rmSync(root, { recursive: true }));

function table(content, key = ['id'], name = 't.csv') {
  const folder = mkdtempSync(join(root, 't'));
  const settings = { file: join(folder, name), key };
  if (content !== undefined) writeFileSync(settings.file, content);
  const compile = (source) => {
    nameTables({ tables: [{ name: 't', settings }] });
    const { value } = compileExpression(source);
    return (input) => value(input, {});
  };
  return { folder, path: settings.file, file: tableFileOf(settings), compile, ours: compile('$table("t", id).ours') };
}

describe('$table', () => {
  const { file, compile } = table('p;id;ours\nA;0012;x\nA;12;y\nA;12345678901234567890;z\nB;1;\n', ['p', 'id']);
  beforeAll(() => file.refresh());
  /** Compiled, and with a binding that leaves it to JSONata. */
  const both = (source) => [compile(source), compile(`($unused := 1; ${source})`)];

  test.each([
    ['$table("t", "A", id).ours', '{"id":"0012"}', 'x'],
    ['$table("t", "A", id).ours', '{"id":12}', 'y'],
    ['$table("t", "A", id).ours', '{"id":12345678901234567890}', 'z'],
    ['$table("t", "B", 1)', '{}', { p: 'B', id: '1', ours: '' }],
    ['l.$table("t", "A", id).ours', '{"l":[{"id":12},{"id":"0012"}]}', ['y', 'x']],
    ['$table("t", "A", id).ours ?? "none"', '{"id":7}', 'none'],
    ['$table("t", "A", id).ours ?? "none"', '{}', 'none'],
    ['$table("t", "C", 12).ours ?? $table("t", "D", 12).ours ?? $table("t", "A", 12).ours', '{}', 'y'],
    ['($table("t", "B", 1).ours ?: "a") & ($table("t", "B", 2).ours ?: "b")', '{}', 'ab'],
    ['$exists($table("t", "A", 7))', '{}', false],
  ])('%s of %s', async (source, json, expected) => {
    const [compiled, interpreted] = both(source);
    await file.refresh();
    expect(compiled(parseJson(json))).toEqual(expected);
    await expect(interpreted(parseJson(json))).resolves.toEqual(expected);
  });

  test.each([
    ['$table("t", "A", 7).ours', 'the table t has no row for "A", "7"'],
    ['$table("t", "A", 7).ours ? 1 : 2', 'has no row'],
    ['$table("t", "A", 7).ours ?? $table("t", "A", 8).ours', 'no row for "A", "8"'],
    ['$table("t", "A", missing).ours', 'a key for the table t finds nothing'],
    ['$table("t", "A", [1, 2]).ours ?? 1', 'must be text or a number'],
  ])('%s fails', async (source, error) => {
    for (const evaluate of both(source)) await expect((async () => evaluate({}))()).rejects.toThrow(error);
  });

  test.each(['$table(name, 1)', '$map(l, $table)', 'id ~> $table("t")'])('%s is refused', (source) => {
    expect(() => compile(source)).toThrow('with the name of the table in quotes');
  });
});

test.concurrent('a row that was added by a rename is found at once', async () => {
  const { path, ours, file } = table('id,ours\n1,a\n');
  expect(await ours({ id: 1 })).toBe('a');
  writeFileSync(`${path}.new`, 'id,ours\n1,a\n2,b\n');
  renameSync(`${path}.new`, path);
  void file.refresh();
  expect(await ours({ id: 2 })).toBe('b');
});

test.concurrent("a ConfigMap's swap of links is followed", async () => {
  const { folder, path, ours, file } = table(undefined, ['id'], 't.json');
  symlinkSync('..data/t.json', path);
  await expect(ours({ id: 1 })).rejects.toThrow(UnavailableError);
  for (const version of [1, 2]) {
    mkdirSync(join(folder, `v${version}`));
    writeFileSync(join(folder, `v${version}/t.json`), JSON.stringify([{ id: 1, ours: version }]));
    symlinkSync(`v${version}`, join(folder, 'next'));
    renameSync(join(folder, 'next'), join(folder, '..data'));
    await file.refresh();
    expect(await ours({ id: 1 })).toBe(String(version));
  }
});

test.concurrent.each([
  ['id,ours\n1,b\n1,c\n', 't.csv: rows 2 and 3 have the same key, "1"'],
  ['id,ours\n1,"b\n', 'line 2'],
  ['id,other\n1,b\n', 'has no column ours'],
  ['', 'it is empty'],
])('%j leaves the old rows, and is a problem until it is mended', async (content, cause) => {
  const { path, ours, file } = table('id,ours\n1,a\n');
  await file.refresh();
  let end;
  const told = new Promise(
    (resolve) => (end = file.watch({ columns: ['ours'], tell: (problem) => problem && resolve(problem) })),
  );
  writeFileSync(path, content);
  expect(await told).toContain(cause);
  expect(ours({ id: 1 })).toBe('a');
  writeFileSync(path, 'id,ours\n1,d\n');
  await file.refresh();
  expect([ours({ id: 1 }), file.problem]).toEqual(['d', undefined]);
  end();
});

test.concurrent.each([
  ['id,ours\n1,b\n', '2,bb\n'],
  ['id,ours\n1,b\n2,b', 'b\n'],
])('a writer that pauses after %j is waited for', async (first, rest) => {
  const { path, ours, file } = table('id,ours\n1,a\n2,a\n');
  await file.refresh();
  writeFileSync(path, first);
  setTimeout(() => appendFileSync(path, rest), 1500);
  await file.refresh();
  expect([file.generation, await ours({ id: 2 })]).toEqual([2, 'bb']);
});

test.concurrent.each(['id,ours\n1,aa\n2,b', 'id,ours\n1,c'])(
  '%j is not taken, as it stops within a row',
  async (cut) => {
    const { path, ours, file } = table('id,ours\n1,aa\n2,bb\n');
    await file.refresh();
    writeFileSync(path, cut);
    await file.refresh();
    expect([await ours({ id: 2 }), file.problem]).toEqual(['bb', expect.stringContaining('end it with a line break')]);
  },
);

test('a workbook is a table', async () => {
  const workbook = await workbookOf({
    S: [
      ['id', 'ours'],
      ['0012', 4.5],
      [7, null],
    ],
  });
  const { ours } = table(workbook, ['id'], 't.xlsx');
  expect([await ours({ id: '0012' }), await ours({ id: 7 })]).toEqual(['4.5', '']);
});

test('a key of several cells finds the row that has them all, and no other', () => {
  const cell = fc.constantFrom('a', 'b', 'ab');
  const key = fc.tuple(cell, cell, cell);
  const holds = fc.property(fc.uniqueArray(key, { selector: String }), key, (keys, wanted) => {
    const rows = new TableRows(['x', 'y', 'z']);
    keys.forEach(([x, y, z], at) => rows.add({ x, y, z }, at));
    expect(keys.map((one) => rows.find(one))).toEqual(keys.map(([x, y, z]) => ({ x, y, z })));
    const place = keys.map(String).indexOf(String(wanted));
    expect(rows.find(wanted)).toBe(place < 0 ? undefined : rows.at(place));
  });
  fc.assert(holds, { seed: 1 });
});

test('a large table gives every row as it was added, and names a repeated key', () => {
  const cells = ['', 'Köln 😀', '"\\\n', '\ud800', 'null'];
  const rowAt = (at) => ({ id: String(at), ...(at % 3 > 0 && { [at < 25_000 ? 'a' : '__proto__']: cells[at % 5] }) });
  const rows = new TableRows(['id']);
  const added = Array.from({ length: 30_000 }, (_, at) => rowAt(at));
  added.forEach((row, at) => rows.add(row, at + 2));
  expect(JSON.stringify(added.map(({ id }) => rows.find([id])))).toBe(JSON.stringify(added));
  expect(rows.find(['30000'])).toBeUndefined();
  expect(() => rows.add(rowAt(29_000), 30_002)).toThrow('rows 29002 and 30002 have the same key, "29000"');
});
