import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { differ, stampsOf } from './stamps';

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
