import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { X12Parser } from 'node-x12';
import { reservePort } from '../../testing/ports';
import { program } from '../../testing/programs';
import { startServerProcess } from '../../testing/server-process';
import { afterwards, system, until } from '../support/system';

const example = join(__dirname, '../../examples/retailer');
const textOf = (...path) => fs.readFileSync(join(...path), 'utf8');
const linesOf = (name) => textOf(example, name).trimEnd().split('\n');
const readme = textOf(example, 'README.md');

/** A copy of the example, with the SFTP server of its README. */
async function setUp() {
  const site = await system({}, { server: null });
  const filter = (path) => !/^(inbox|outbox|sftp|\.millrace)$/.test(basename(path));
  fs.cpSync(example, site.dir, { recursive: true, filter });
  const PATH = [dirname(program('sshd')), dirname(program('ssh-keygen')), process.env.PATH].join(delimiter);
  afterwards(
    await startServerProcess('sh', [site.path('sftp-server.sh'), String(await reservePort())], {
      env: { ...process.env, PATH },
      isReady: (output) => output.includes('Server listening'),
    }),
  );
  const shell = (script) => execFileSync('sh', ['-ec', script], { cwd: site.dir, encoding: 'utf8' });
  for (const [, name, value] of shell('. sftp/env; env').matchAll(/^(SFTP_\w+)=(.*)/gm)) site.env[name] = value;
  site.env.SFTP_SETTLE = '100ms';
  return { site, shell };
}

/** The control number and the segments of an interchange that node-x12 accepts. */
function interchange(text) {
  const parser = new X12Parser(true);
  const { header, functionalGroups } = parser.parse(text);
  expect(parser.diagnostics).toEqual([]);
  const segments = functionalGroups.flatMap(({ transactions }) => transactions.flatMap((set) => set.segments));
  const lines = segments.map(({ tag, elements }) => [tag, ...elements.map(({ value }) => value)].join('*'));
  return [Number(header.valueOf(13)), ...lines].join(' ');
}

test('forty partners take under 100 lines', () => {
  expect(linesOf('millrace.yaml').length).toBeLessThan(100);
  expect(linesOf('partners.csv').slice(1)).toHaveLength(40);
});

test('orders and invoices are acknowledged as the README says, and partner 41 joins under load', async () => {
  const { site, shell } = await setUp();
  expect(await site.run('test')).toMatchObject({ status: 0, stderr: '' });
  const millrace = await site.start(undefined, { args: ['--watch'] });
  const step = (number) => shell(new RegExp(`^\\| ${number} +\\| \`(.*?)\``, 'm').exec(readme)[1]);
  const sentTo = (id, type) =>
    site
      .list(`sftp/partners/${id}/out`)
      .filter((name) => name.startsWith(type))
      .map((name) => interchange(textOf(site.path('sftp/partners', id, 'out', name))));
  const gets = (id, type, count) =>
    until(
      () => `${count} ${type}s at ${id}\n${millrace.stderr}`,
      () => site.list(`sftp/partners/${id}/out`).filter((name) => name.startsWith(type)).length >= count,
    );
  const idocs = () =>
    site.list('outbox').flatMap((name) => textOf(site.path('outbox', name)).match(/<IDOC[^]*?<\/IDOC>/g));
  const values = (idoc, tags) => [...idoc.matchAll(new RegExp(`<(?:${tags})>(.*?)<`, 'g'))].map(([, value]) => value);
  const answers = async () => (await millrace.call('/api/acknowledgements')).body.entries;
  const states = async () => (await answers()).map((one) => `${one.receiver} ${one.control} ${one.state}`).sort();
  const statesAre = (...wanted) =>
    until(
      async () => `${wanted}, at ${await states()}`,
      async () => String(await states()) === String(wanted),
    );

  step(1);
  await Promise.all([gets('ALDER', '997', 1), gets('BIRCH', '997', 1), until('IDocs', () => idocs().length === 3)]);
  expect(sentTo('ALDER', '997')).toEqual(['1 AK1*PO*101 AK2*850*0001 AK5*A AK2*850*0002 AK5*A AK9*A*2*2*2']);
  expect(idocs().map((idoc) => values(idoc, 'CURCY|PARTN|ORT01|MENGE|IDTNR|KTEXT').join('|'))).toEqual([
    'USD|0000100001|Bend|12|004417|VALVE-DN50|200|004982|Gasket, 2 inch|GASKET-50',
    'USD|0000100001|3|004417|Ball valve|VALVE-DN50',
    'CAD|0000100002|Halifax|5|004417|HOSE-25M',
  ]);

  step(2);
  await statesAre('ALDER 2 awaited', 'BIRCH 2 awaited');
  step(3);
  await statesAre('ALDER 2 accepted', 'BIRCH 2 rejected');
  const { batch } = (await answers()).find(({ state }) => state === 'rejected');
  expect((await millrace.call(`/api/acknowledgements/${batch}/resend`, { method: 'POST' })).body.count).toBe(1);
  await gets('BIRCH', '810', 2);
  const invoice = 'BIG*20270106*0090000412**B-310 CUR*SE*CAD IT1*000010*5*EA*31.25**BP*004417 TDS*15625 CTT*1';
  expect(sentTo('BIRCH', '810')).toEqual([`2 ${invoice}`, `3 ${invoice}`]);
  step(6);
  await statesAre('ALDER 2 accepted', 'BIRCH 2 rejected', 'BIRCH 3 accepted');

  step(7);
  await Promise.all([gets('ALDER', '997', 2), gets('BIRCH', '997', 2)]);
  await millrace.reaches('orders-ALDER', ({ duplicates }) => duplicates === 2);
  await millrace.reaches('orders-BIRCH', ({ duplicates }) => duplicates === 1);
  expect(idocs()).toHaveLength(3);

  // Ten others order in turn, from before the row is added until the new partner's order has arrived.
  const others = linesOf('partners.csv')
    .slice(3, 13)
    .map((row) => row.split(',')[0]);
  fs.appendFileSync(site.path('materials.csv'), others.map((id) => `${id},004417,VALVE-DN50\n`).join(''));
  const template = textOf(example, 'samples/orders/BIRCH/in/orders-7.edi');
  const ordered = [];
  const order = (id) => {
    const n = 1000 + ordered.length;
    ordered.push(`${id}-${n}`);
    const text = template
      .replace('BIRCH'.padEnd(15), id.padEnd(15))
      .replace('*BIRCH*', `*${id}*`)
      .replaceAll('000000007', `00000${n}`)
      .replace('B-310', ordered.at(-1));
    site.write(`sftp/partners/${id}/in/${n}.edi`, text);
  };
  let isOrdering = true;
  afterwards(() => (isOrdering = false));
  const ordering = (async () => {
    for (let turn = 0; isOrdering; turn++, await sleep(80)) order(others[turn % others.length]);
  })();
  await until('orders of the others', () => site.list('outbox').length > 10);
  shell(/## Partner 41[^]*?```sh\n([^]*?)```/.exec(readme)[1]);
  order('ZELKOVA');
  await gets('ZELKOVA', '997', 1);
  isOrdering = false;
  await ordering;

  await until('all orders', () => site.list('outbox').length >= 2 + ordered.length);
  const numbers = idocs().map((idoc) => values(idoc, 'BELNR')[0]);
  expect(numbers.sort()).toEqual(['A-5001', 'A-5002', 'B-310', ...ordered].sort());
  for (const id of [...others, 'ZELKOVA']) {
    const count = ordered.filter((number) => number.startsWith(`${id}-`)).length;
    await gets(id, '997', count);
    expect(sentTo(id, '997')).toHaveLength(count);
  }
  expect(millrace.logs.filter((line) => 'added' in line)).toMatchObject([
    { added: ['orders-ZELKOVA'], changed: [], removed: [] },
  ]);
  const routes = (await millrace.call('/api/routes')).body;
  expect(routes).toHaveLength(42);
  expect(routes.filter(({ deadEver, problems }) => deadEver > 0 || problems.length > 0)).toEqual([]);
  expect(millrace.logs.filter(({ level }) => level === 'error')).toEqual([]);
}, 120_000);
