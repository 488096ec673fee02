import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chunksOf, readMessage, writeBatch } from '../testing/conformance';

const folder = process.env.MILLRACE_TEST_SAMPLES;

if (!folder) test.skip('the public CSV and XML samples, unless MILLRACE_TEST_SAMPLES names their folder', () => {});
else {
  const rows = readFileSync(join(folder, 'MANIFEST.tsv'), 'utf8')
    .split('\n')
    .map((line) => line.split('\t'))
    .filter(([, format]) => ['csv', 'xml', 'idoc-xml'].includes(format));

  test.each(rows.map((row) => row.slice(0, 4)))(
    '%s gives its items, and they survive being written',
    async (file, format, path, count) => {
      const read = format === 'xml' ? { format, path } : { format };
      const { items, values, faults, error } = readMessage(read, chunksOf(readFileSync(join(folder, file)), 61));
      expect([values.length, faults, error]).toEqual([Number(count), [], undefined]);
      if (format === 'csv')
        expect(values).toEqual(JSON.parse(readFileSync(join(folder, file.replace(/csv$/, 'json')), 'utf8')));
      expect(readMessage(read, await writeBatch({ format }, items)).values).toEqual(values);
    },
  );
}
