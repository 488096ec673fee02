import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { differ, settleMs, stampsOf } from './stamps';

test("a pattern's stamp changes when a file that it matches comes, grows or goes, and for no other", async () => {
  const folder = fs.mkdtempSync(join(os.tmpdir(), 'millrace-stamps-'));
  const [pattern, file] = [join(folder, '*.yaml'), join(folder, 'a.yaml')];
  async function notices(change) {
    const before = await stampsOf([pattern]);
    change();
    return differ(before, await stampsOf([pattern]));
  }
  expect(await notices(() => fs.writeFileSync(file, 'a'))).toBe(true);
  expect(await notices(() => fs.appendFileSync(file, 'b'))).toBe(true);
  expect(await notices(() => fs.writeFileSync(join(folder, '.a.yaml.swp'), ''))).toBe(false);
  expect(await notices(() => fs.rmSync(file))).toBe(true);
  fs.rmSync(folder, { recursive: true });
});

test.each([
  ['id\na\nb\nc\n', 2000, 2000],
  ['id\na\n', 5000, 2000],
  ['id\na\nb\nc', 5000, 2000],
  ['id\na', 300_000, 2000],
])('a table that becomes %j settles in %d ms in place, and in %d ms by a rename', async (text, inPlace, renamed) => {
  const folder = fs.mkdtempSync(join(os.tmpdir(), 'millrace-stamps-'));
  const file = join(folder, 'partners.csv');
  fs.writeFileSync(file, 'id\na\nb\n');
  const read = await stampsOf([file]);
  fs.writeFileSync(file, text);
  expect(settleMs(read, await stampsOf([file]))).toBe(inPlace);
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
  expect(settleMs(read, await stampsOf([file]))).toBe(renamed);
  fs.rmSync(folder, { recursive: true });
});
