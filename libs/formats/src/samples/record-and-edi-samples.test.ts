import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { X12Parser } from 'node-x12';
import { chunksOf, readMessage, writeBatch } from '../testing/conformance';

const folder = process.env.MILLRACE_TEST_SAMPLES;
const present = folder !== undefined;
const bytesOf = (file) => readFileSync(join(folder, file));
const rows = present
  ? String(bytesOf('MANIFEST.tsv'))
      .split('\n')
      .map((line) => line.split('\t'))
  : [];

if (!present)
  test.skip('the public IDoc, EDI and EBCDIC samples, unless MILLRACE_TEST_SAMPLES names their folder', () => {});

/** UNOA has no umlauts, so an item that came with them under that name is written as UNOY. */
const lasting = ({ control, interchangeControl, groupControl, ...rest }) =>
  rest.syntax?.startsWith('UNOA') && /[äöüß]/i.test(JSON.stringify(rest)) ? { ...rest, syntax: 'UNOY:4' } : rest;

for (const [file, format, , count, valid] of rows.filter((row) => ['idoc-flat', 'x12', 'edifact'].includes(row[1]))) {
  test(`${file} is read as "${valid}", and its items are written without loss`, async () => {
    const reading = readMessage({ format }, bytesOf(file));
    expect(readMessage({ format }, chunksOf(bytesOf(file), 13))).toEqual(reading);
    expect(reading.error !== undefined).toBe(valid === 'no');
    if (valid === 'no') return;
    const miscounted = valid === 'counts' ? 1 : 0;
    expect([reading.items.length, reading.faults.length]).toEqual([count - miscounted, miscounted]);
    for (const item of reading.items) {
      const written = await writeBatch({ format }, [item]);
      expect(readMessage({ format }, written).values.map(lasting)).toEqual([lasting(item.value)]);
      if (format === 'x12') expect(new X12Parser(true).parse(String(written)).functionalGroups).toHaveLength(1);
    }
  });
}

(present ? describe : describe.skip)('EBCDIC', () => {
  function valuesOf(file, fields) {
    const { values, faults, error } = readMessage(
      { format: 'fixed', encoding: 'ibm037', newline: 'none', fields },
      bytesOf(file),
    );
    expect([faults, error]).toEqual([[], undefined]);
    expect(values).toHaveLength(Number(rows.find((row) => row[0] === file)[3]));
    return values;
  }

  test('transactions', () => {
    const texts = Object.entries({ currency: 3, signature: 8, company: 15, id: 10, wealth: 1 });
    const fields = [
      ...texts.map(([name, width]) => ({ name, width })),
      { name: 'amount', type: 'binary', width: 8, scale: 2 },
    ];
    const values = valuesOf('ebcdic/transactions.dat', fields);
    expect([0, 1, 2, 999].map((index) => Object.values(values[index]))).toEqual([
      ['GBP', 'S9276511', 'Delta Pivovar', '0021213441', '0', 988.91],
      ['CAD', 'S9276511', 'Robotrd Inc.', '0039801988', '1', 713.22],
      ['CAD', 'S9276511', 'ECSRONO', '0039567812', '0', 59.8],
      ['CHF', 'S9276511', 'Beierbauh.', '0038903321', '1', 391.85],
    ]);
  });

  test('accounts', () => {
    const values = valuesOf('ebcdic/accounts.dat', [
      { name: 'id', type: 'binary', digits: 4 },
      { name: 'name', width: 10 },
      { name: 'company', type: 'packed', digits: 5 },
      { width: 25 },
      { name: 'used', type: 'packed', digits: 3 },
      {
        name: 'accounts',
        repeat: 80,
        count: 'used',
        fields: [
          { name: 'number', width: 24 },
          { name: 'type', type: 'packed', digits: 5 },
        ],
      },
    ]);
    const flat = ({ accounts, ...rest }) => [rest, ...accounts].flatMap(Object.values);
    expect([0, 1, 3, 9].map((index) => flat(values[index]))).toEqual([
      [1, 'FOO INCORP', 0, 1, '000000000000001100220033', 0],
      [2, 'BARCOMPANY', 0, 1, '002000000022004000010001', 0],
      [4, 'EXAMPLE330', 0, 2, '000000000000009876543210', 0, '000000000000001234555561', 1],
      [10, 'NEWEXCOM10', 0, 2, '000000004909239000000233', 2, '000000000984120003123900', 1],
    ]);
  });
});
