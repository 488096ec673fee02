import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { X12Parser } from 'node-x12';
import { parse } from 'yaml';
import { afterwards, receiver, system } from '../support/system';

const ROOT = join(__dirname, '../..');
const example = (name, ...path) => join(ROOT, 'examples', name, ...path);

/** Checks and tests a copy of an example, then runs the first commands of its README there. */
function runAsDocumented(name) {
  const checkout = mkdtempSync(join(tmpdir(), 'example-'));
  afterwards(() => rmSync(checkout, { recursive: true, force: true }));
  const copy = join(checkout, 'examples', name);
  cpSync(example(name), copy, {
    recursive: true,
    filter: (path) => !/^(inbox|outbox|\.millrace)$/.test(basename(path)),
  });
  symlinkSync(join(ROOT, 'bin'), join(checkout, 'bin'));
  const env = { ...process.env, MILLRACE_REDIS_URL: '', MILLRACE_DATA: '' };
  const shell = (script) => spawnSync('sh', ['-ec', script], { cwd: checkout, env, encoding: 'utf8' });
  for (const command of ['check', 'test']) {
    expect(shell(`node bin/millrace.js ${command} -c examples/${name}/millrace.yaml`)).toMatchObject({
      status: 0,
      stderr: '',
    });
  }
  const [, script] = /```sh\n([^]*?)```/.exec(readFileSync(join(copy, 'README.md'), 'utf8'));
  const files = (folder = '') => {
    const path = join(copy, 'outbox', folder);
    return readdirSync(path)
      .filter((file) => !file.startsWith('.'))
      .sort()
      .map((file) => readFileSync(join(path, file)));
  };
  return { status: shell(script).status, files, copy };
}

/** The receiver, control number and order numbers of an interchange that node-x12 accepts. */
function interchange(bytes) {
  const parser = new X12Parser(true);
  const { header, functionalGroups } = parser.parse(bytes.toString());
  expect(parser.diagnostics).toEqual([]);
  expect(header.valueOf(6).trim()).toBe('EXAMPLEHUB');
  const orders = functionalGroups.flatMap(({ transactions }) =>
    transactions.map(({ segments }) => segments[0].valueOf(3)),
  );
  return [header.valueOf(8).trim(), Number(header.valueOf(13)), ...orders].join(' ');
}

test('IDocs become EBCDIC files whose trailers add up', () => {
  const { status, files, copy } = runAsDocumented('idoc-to-as400');
  expect(status).toBe(3);
  const samples = ['deliveries.xml', 'one-bad-idoc.xml'].map((name) =>
    readFileSync(example('idoc-to-as400', 'samples', name), 'utf8'),
  );
  const idocs = samples
    .join('')
    .match(/<IDOC[^]*?<\/IDOC>/g)
    .filter((idoc) => !idoc.includes('731005<'));
  const values = (idoc, tag) => [...idoc.matchAll(new RegExp(`<${tag}>(.*?)<`, 'g'))].map(([, value]) => value);
  const thousandths = (value, digits) => String(Math.round(1000 * Number(value))).padStart(digits, '0');

  const wanted = ['DESADV', 'SHPORD'].map((type) => {
    const own = idocs.filter((idoc) => values(idoc, 'MESTYP')[0] === type);
    const weight = own.reduce((sum, idoc) => sum + Number(values(idoc, 'BTGEW')[0]), 0);
    const records = own.flatMap((idoc) => [
      `H ${values(idoc, 'DOCNUM')[0]} ${thousandths(values(idoc, 'BTGEW')[0], 9)}`,
      ...values(idoc, 'MATNR').map((material, at) => `D ${material} ${thousandths(values(idoc, 'LFIMG')[at], 9)}f`),
    ]);
    return [...records, `T${String(own.length).padStart(7, '0')}${thousandths(weight, 11)}`];
  });
  const made = files().map((bytes) => {
    const text = execFileSync('iconv', ['-f', 'IBM037', '-t', 'ISO-8859-1'], { input: bytes }).toString('latin1');
    expect(text.length % 80).toBe(0);
    return text.match(/[^]{80}/g).map((record, at) => {
      if (record[0] === 'H') return `H ${record.slice(1, 17).trim()} ${record.slice(62, 71)}`;
      if (record[0] === 'D')
        return `D ${record.slice(17, 35).trim()} ${bytes.toString('hex', 80 * at + 35, 80 * at + 40)}`;
      return record.trimEnd();
    });
  });
  expect(idocs).toHaveLength(5);
  expect(made).toEqual(wanted);
  // The route test promises the same bytes as the running system gives.
  const expected = join(copy, 'tests/one-window/expected/as400');
  expect(files()).toEqual(
    readdirSync(expected)
      .sort()
      .map((name) => readFileSync(join(expected, name))),
  );
});

test('X12 orders leave in one interchange for each receiver', () => {
  const { status, files } = runAsDocumented('x12-per-receiver');
  expect(status).toBe(0);
  expect(files().map(interchange)).toEqual(['BOLTSUPPLY 1 PO-7003 PO-9114', 'VALVEWORKS 1 PO-7001 PO-7002 PO-9115']);
});

test('X12 control numbers rise for each receiver, and a retry sends the same bytes', async () => {
  const tried = new Set();
  const partner = await receiver(({ headers }) =>
    tried.size < tried.add(headers['idempotency-key']).size ? 503 : 200,
  );
  const config = parse(readFileSync(example('x12-per-receiver', 'millrace.yaml'), 'utf8'));
  const route = config.routes['purchase-orders'];
  route.from[0].folder.settle = '10ms';
  Object.assign(route.to.partners, { folder: undefined, http: { url: partner.url }, retry: { delay: '10ms' } });
  const installation = await system(config);
  for (const name of ['plant-north.edi', 'plant-south.edi']) {
    installation.write(`inbox/${name}`, readFileSync(example('x12-per-receiver', 'samples', name)));
    expect((await installation.run('run', '--once')).status).toBe(0);
  }
  const bodies = (status) =>
    partner.arrivals
      .filter((arrival) => arrival.status === status)
      .map(({ body }) => String(body))
      .sort();
  expect(bodies(200)).toEqual(bodies(503));
  expect(bodies(200).map(interchange).sort()).toEqual([
    'BOLTSUPPLY 1 PO-7003',
    'BOLTSUPPLY 2 PO-9114',
    'VALVEWORKS 1 PO-7001 PO-7002',
    'VALVEWORKS 2 PO-9115',
  ]);
});

test("a spreadsheet's CSV becomes typed JSON", () => {
  const { status, files } = runAsDocumented('csv-to-json');
  expect(status).toBe(0);
  expect(files().map((bytes) => JSON.parse(bytes).prices.map(Object.values))).toEqual([
    [
      ['000417', 'Valve DN50', 1249.9, 12, '2027-03-01', true],
      ['000982', 'Gasket; 2" bore', 0.35, 14500, '2027-03-01', true],
      ['001206', 'Kugellager, groß', 18.4, null, '2027-04-15', false],
    ],
  ]);
});

test('an order is split among its receivers', () => {
  const { status, files } = runAsDocumented('order-split');
  const articles = (folder) => files(folder).map((bytes) => String(bytes).match(/(VALVE|GASKET|MOTOR|HOSE)-\w+/g));
  expect(status).toBe(0);
  expect(articles('warehouse')).toEqual([['VALVE-DN50', 'GASKET-50']]);
  expect(articles('suppliers')).toEqual([['MOTOR-4KW'], ['HOSE-25M']]);
  expect(articles('billing')).toEqual([['VALVE-DN50', 'GASKET-50', 'MOTOR-4KW', 'HOSE-25M']]);
});

test("a bank's encrypted file is delivered only if its totals hold", () => {
  const { status, files } = runAsDocumented('bank-payments');
  const payments = files().map((bytes) => String(bytes).trim().split('\n').map(JSON.parse).map(Object.values));
  expect(status).toBe(3);
  expect(payments).toEqual([
    [
      ['NORTHBANK', '2026-01-05', '0000417', 'Müller GmbH', 1250],
      ['NORTHBANK', '2026-01-05', '0000418', 'Nordic Valves', 80.5],
      ['NORTHBANK', '2026-01-05', '0000419', 'Okafor & Sons', 0.1],
    ],
  ]);
});
