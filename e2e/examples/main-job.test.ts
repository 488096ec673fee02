import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { generate, LONG_MS, QUICK } from '../support/places';
import { range, system } from '../support/system';

jest.setTimeout(LONG_MS);

const samples = process.env.MILLRACE_TEST_SAMPLES && join(process.env.MILLRACE_TEST_SAMPLES, 'idoc-xml');
const example = () => parse(fs.readFileSync(join(__dirname, '../../examples/idoc-to-as400/millrace.yaml'), 'utf8'));
const digits = (n, width) => String(n).padStart(width, '0');

function idocSystem(change = (as400) => as400) {
  const { idocs } = example().routes;
  const as400 = change({ ...idocs.to.as400, batch: { ...idocs.to.as400.batch, window: '10m' } });
  return system({ routes: { idocs: { ...idocs, from: [{ folder: { path: 'inbox', ...QUICK } }], to: { as400 } } } });
}

function records(mill, name) {
  const args = ['-f', 'IBM037', '-t', 'ISO-8859-1', mill.path('outbox', name)];
  return execFileSync('iconv', args, { maxBuffer: Infinity, encoding: 'latin1' }).match(/[^]{1,80}/g);
}

function idoc(n, name = `Müller & Söhne [${n}]`) {
  return `<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><DOCNUM>${digits(n, 16)}</DOCNUM><MESTYP>${n % 2 ? 'SHPORD' : 'DESADV'}</MESTYP></EDI_DC40>
<E1EDL20 SEGMENT="1"><VBELN>${digits(n, 10)}</VBELN><BTGEW>1.25</BTGEW>
<E1ADRM1 SEGMENT="1"><PARTNER_Q>WE</PARTNER_Q><NAME1>${name.replace('&', '&amp;')}</NAME1></E1ADRM1>
<E1EDL24 SEGMENT="1"><POSNR>000010</POSNR><MATNR>VALVE</MATNR><LFIMG>12.5</LFIMG><VRKME>PCE</VRKME></E1EDL24>
</E1EDL20></IDOC>\n`;
}

(samples ? test : test.skip)(
  'IDocs as SAP wrote them become EBCDIC records (needs public samples in MILLRACE_TEST_SAMPLES)',
  async () => {
    const fields = ['DOCNUM', 'IDOCTYP'].map((name) => ({ value: `EDI_DC40.${name}`, width: 30 }));
    const mill = await idocSystem((as400) => ({
      ...as400,
      key: 'EDI_DC40.IDOCTYP',
      batch: { window: '10m' },
      write: { format: 'fixed', encoding: 'ibm037', newline: 'none', length: 80, fields },
    }));
    const expected = fs.readdirSync(samples).map((name) => {
      const xml = fs.readFileSync(join(samples, name));
      mill.write(`inbox/${name}`, xml);
      return (/<DOCNUM>(.*?)</.exec(xml)[1].padEnd(30) + /<IDOCTYP>(.*?)</.exec(xml)[1]).padEnd(80);
    });

    expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
    expect(mill.list('outbox')).toHaveLength(new Set(expected.map((record) => record.slice(30))).size);
    expect(
      mill
        .list('outbox')
        .flatMap((name) => records(mill, name))
        .sort(),
    ).toEqual(expected.sort());
  },
);

test('a packet of 100,000 IDocs becomes a file for each type, and a bad IDoc fails alone', async () => {
  const [count, bad] = [100_000, 54_321];
  const mill = await idocSystem();
  fs.mkdirSync(mill.path('inbox'));
  generate(
    mill.path('inbox/packet.xml'),
    count,
    (n) => idoc(n, n === bad ? '株式会社' : undefined),
    '<DELVRY03>',
    '</DELVRY03>',
  );

  const { status, stdout } = await mill.run('run', '--once');
  expect({ status, stdout }).toEqual({ status: 3, stdout: expect.stringContaining('100,000 items, 1 dead letter') });
  expect(mill.list('inbox/.archive')).toEqual(['packet.xml']);
  expect(mill.list('outbox').map((name) => name.slice(0, 6))).toEqual(['DESADV', 'SHPORD']);
  for (const [parity, name] of mill.list('outbox').entries()) {
    const numbers = range(count).filter((n) => n % 2 === parity && n !== bad);
    const found = records(mill, name);
    const header = (n) => `H${digits(n, 16)}${digits(n, 10)}${`Müller & Söhne [${n}]`.padEnd(35)}000001250`.padEnd(80);
    const isRight = (n, at) =>
      found[2 * at] === header(n) && found[2 * at + 1].startsWith(`D${digits(n, 10)}000010VALVE `);
    expect(found[0]).toBe(header(parity));
    expect(numbers.find((n, at) => !isRight(n, at))).toBeUndefined();
    expect(found.slice(2 * numbers.length)).toEqual([
      (parity ? 'T004999900062498750' : 'T005000000062500000').padEnd(80),
    ]);
    expect(fs.readFileSync(mill.path('outbox', name)).toString('hex', 115, 120)).toBe('000012500f');
  }
});

test('a packet that is cut short yields nothing, and can be sent again whole', async () => {
  const mill = await idocSystem();
  const packet = `<DELVRY03>${range(20_000)
    .map((n) => idoc(2 * n))
    .join('')}</DELVRY03>`;
  mill.write('inbox/packet.xml', packet.slice(0, -20));
  expect(await mill.run('run', '--once')).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('0 items, 1 dead letter'),
  });
  expect([mill.list('outbox'), mill.list('inbox/.unreadable')]).toEqual([[], ['packet.xml']]);

  mill.write('inbox/packet.xml', packet);
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect(mill.list('outbox').map((name) => records(mill, name).length)).toEqual([40_001]);
});
