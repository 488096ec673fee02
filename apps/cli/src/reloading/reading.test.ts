import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { layoutOf } from '#batching';
import { loadCheckedConfig } from '../checked-config';
import { readConfiguration } from './reading';

const folder = fs.mkdtempSync(join(os.tmpdir(), 'millrace-reading-'));
const file = join(folder, 'millrace.yaml');
afterAll(() => fs.rmSync(folder, { recursive: true }));

function configure(settings, tables) {
  const out = { batch: { window: '1h' }, folder: { path: 'out' }, ...settings };
  fs.writeFileSync(file, JSON.stringify({ tables, routes: { r: { from: [{ http: {} }], to: { out } } } }));
}

async function layoutWith(settings) {
  configure(settings);
  const [route] = (await readConfiguration({ file, known: new Map() })).config.routes;
  return layoutOf(route, route.to[0]).id;
}

test('items of different maps share no batch, unless it is a set', async () => {
  const [first, second] = [{ map: { v: '1' } }, { map: { v: '2' } }];
  expect(await layoutWith(first)).toBe(await layoutWith({ ...first, when: 'a' }));
  expect(await layoutWith(first)).not.toBe(await layoutWith(second));
  const batch = { until: 'last', window: '1h' };
  expect(await layoutWith({ ...first, batch })).toBe(await layoutWith({ ...second, batch }));
});

test('nor do those of two versions of a module', async () => {
  const withModule = (name, version) => {
    fs.writeFileSync(join(folder, name), `module.exports = () => ({ v: ${version} });`);
    return layoutWith({ map: `./${name}` });
  };
  const first = await withModule('a.cjs', 1);
  expect(await withModule('a.cjs', 2)).not.toBe(first);
  expect(await withModule('moved.cjs', 1)).toBe(first);
});

test('a broken table that no route uses is a warning', async () => {
  configure({}, { spare: { file: 'spare.csv' } });
  const { warnings } = await loadCheckedConfig(file, undefined, { readsTables: true });
  expect(warnings).toEqual([expect.stringMatching(/warning: tables.spare: .*spare.csv does not exist/)]);
});
