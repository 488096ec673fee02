import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCheckedConfig } from '../checked-config';
import { readPlan } from '../read/settings';
import { main as runTests } from './test';

const layout = { format: 'fixed', copybook: 'books/a.cpy', encoding: 'ibm037' };
let folder;
let config;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'millrace-copybook-'));
  config = join(folder, 'millrace.yaml');
  for (const path of ['books', 'tests/a']) mkdirSync(join(folder, path), { recursive: true });
  const to = { d: { write: { ...layout, newline: 'rdw' }, folder: { path: 'out', name: 'a.dat' } } };
  const r = { from: [{ folder: { path: 'in' } }], read: { ...layout, newline: 'none' }, to };
  writeFileSync(config, JSON.stringify({ routes: { r } }));
  writeFileSync(join(folder, layout.copybook), '01 R.\n05 N PIC 9.\n05 T PIC S9 COMP-3 OCCURS 3 DEPENDING ON N.\n');
});
afterEach(() => rmSync(folder, { recursive: true }));

test('a route test reads and writes by a copybook beside the configuration', async () => {
  jest.spyOn(console, 'log').mockImplementation(() => {});
  writeFileSync(join(folder, 'tests/a/in.dat'), Buffer.from('f21c2d', 'hex'));
  writeFileSync(join(folder, 'tests/a/test.yaml'), 'input: [{ file: in.dat }]');
  expect(await runTests(['-c', config, '--update'])).toBe(0);
  expect(readFileSync(join(folder, 'tests/a/expected/d/a.dat'), 'hex')).toBe('00070000f21c2d');
});

test('the read command takes the copybook of a route, with other settings over it', async () => {
  const { settings } = await readPlan({ config, route: 'r', set: ['newline=rdw'] });
  expect(settings).toMatchObject({ newline: 'rdw', fields: [{ name: 'N' }, { name: 'T', variable: true }] });
});

test('a check names the setting, the copybook and its line', async () => {
  writeFileSync(join(folder, layout.copybook), '01 R.\n05 F COMP-1.\n');
  await expect(loadCheckedConfig(config)).rejects.toThrow('routes.r.read.copybook: books/a.cpy, line 2: COMP-1 is not');
  rmSync(join(folder, layout.copybook));
  await expect(loadCheckedConfig(config)).rejects.toThrow(/routes.r.to.d.write.copybook: .*a.cpy does not exist/);
});
