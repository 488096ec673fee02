import fs from 'node:fs';
import { system } from '../support/system';

test('computed numbers and dates reach every format exactly, in any time zone', async () => {
  const computed = {
    cents: '$number("19.99") * 100',
    gross: '$roundHalfUp(net * 1.19, 2)',
    tiny: '0.0001 * 0.001',
    round: '1000000000000 * 1000000000',
    given: 'given',
    time: '$fromMillis($toMillis(time), "[H01][m01]")',
  };
  const expected = [
    '1999',
    '14691357892469135789246913.57',
    '0.0000001',
    `1${'0'.repeat(21)}`,
    '1234567890123456789.1',
    '1030',
  ];
  const elements = Object.values(computed).map((source, at) => `"AMT0${at + 1}": ${source}`);
  const destinations = {
    ndjson: { map: { ...computed, given: 'given + 0' } },
    csv: { map: computed, write: { header: false } },
    xml: { map: computed },
    fixed: { write: { fields: Object.values(computed).map((value) => ({ value, width: 30 })) } },
    x12: {
      map: { type: '"810"', group: '"IN"', version: '"004010"', segments: `[{"tag": "AMT", ${elements.join()}}]` },
      write: { envelope: { sender: 'US', receiver: 'THEM' } },
    },
  };
  const to = Object.entries(destinations).map(([format, { map, write }]) => [
    format,
    { map, write: { format, ...write }, folder: { path: format } },
  ]);
  const from = [{ folder: { path: 'in', settle: 0 } }];
  const mill = await system({ routes: { orders: { from, read: { format: 'ndjson' }, to: Object.fromEntries(to) } } });
  mill.env.TZ = 'Asia/Tokyo';
  const order = (day) =>
    `{"net": 12345678901234567890123456.78, "given": 1.2345678901234567891E18, "time": "2027-02-${day}T10:30:00"}\n`;
  mill.write('in/orders', order(28) + order(31));

  expect(await mill.run('run', '--once')).toMatchObject({ status: 3 });
  const output = (format) => mill.list(format).map((name) => fs.readFileSync(mill.path(format, name), 'utf8'));
  const named = (write) => Object.keys(computed).map((name, at) => write(name, expected[at]));
  const members = named((name, text) => `"${name}":${name === 'time' ? `"${text}"` : text}`);
  expect(output('ndjson')).toEqual([`{${members.join()}}\n`]);
  expect(output('csv')).toEqual([`${expected.join()}\n`]);
  expect(output('xml')).toEqual([
    expect.stringContaining(named((name, text) => `<${name}>${text}</${name}>`).join('')),
  ]);
  expect(output('fixed')).toEqual([`${expected.map((text) => text.padEnd(30)).join('')}\n`]);
  expect(output('x12')).toEqual([expect.stringContaining(`~AMT*${expected.join('*')}~`)]);
});
