import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { tableFileOf } from '#formats';
import { loadTables, watchTables } from './watched-tables';

test('a column that is renamed in the file and in the route is taken, while the old route keeps its rows', async () => {
  const folder = fs.mkdtempSync(join(os.tmpdir(), 'millrace-tables-'));
  const file = join(folder, 't.csv');
  const reading = (column) => ({
    name: 'r',
    tables: [{ name: 't', settings: { file, key: ['id'] }, columns: [column] }],
  });
  const rowOf = (route) => tableFileOf(route.tables[0].settings).find(['1']);
  const [old, next] = [reading('ours'), reading('material')];
  fs.writeFileSync(file, 'id,ours\n1,a\n');
  await loadTables(old);
  const [end] = watchTables({ route: old, problems: { report() {}, clear() {} } });
  fs.writeFileSync(file, 'id,material\n1,b\n');
  await loadTables(next);
  expect([rowOf(old), rowOf(next)]).toEqual([
    { id: '1', ours: 'a' },
    { id: '1', material: 'b' },
  ]);
  await expect(loadTables(reading('other'))).rejects.toThrow('reads the column other');
  end();
  fs.rmSync(folder, { recursive: true });
});
