import fs from 'node:fs';
import { Gpg } from '../../testing/gpg';
import { unzipped, zipOf } from '../../testing/zip';
import { afterwards, receiver, system, until } from '../support/system';

const PASSPHRASE = 'open-sesame';

test('PGP and zip go in and out, bad files deliver nothing, and no secret is kept or shown', async () => {
  const gpg = new Gpg();
  afterwards(() => gpg.stop());
  const [us, bank] = [gpg.makeKey('us', { passphrase: PASSPHRASE }), gpg.makeKey('bank')];
  const erp = await receiver(() => (erp.arrivals.length < 2 ? 503 : 200));
  const from = (path) => [{ folder: { path, settle: '0s', every: '20ms' } }];
  const pgp = { key: us.private, passphrase: PASSPHRASE, signedBy: bank.public };
  const write = {
    format: 'csv',
    compress: 'zip',
    pgp: { to: bank.public, signWith: us.private, passphrase: PASSPHRASE },
  };
  const batch = { message: true };
  const site = await system({
    routes: {
      pay: {
        from: from('pay'),
        read: { format: 'csv', pgp, members: '*.csv' },
        to: { erp: { batch, write, retry: { delay: '20ms' }, http: { url: erp.url } } },
      },
      files: {
        from: from('files'),
        read: { format: 'raw', pgp, compress: 'zip' },
        to: { out: { folder: { path: 'out', name: '{path}' } } },
      },
      large: {
        from: from('large'),
        read: { format: 'raw' },
        to: { out: { write: { pgp: write.pgp }, folder: { path: 'encrypted', name: '{filename}.pgp' } } },
      },
      plain: {
        from: from('plain'),
        read: { members: '*.json' },
        to: { out: { batch, write: { compress: 'zip' }, folder: { path: 'zipped', name: 'day-{seq}.zip' } } },
      },
    },
  });
  const archive = zipOf({ 'a.csv': 'id\n1\n', 'notes/b.txt': 'text', 'c.csv': 'id\n2\n' });
  for (const route of ['pay', 'files']) {
    site.write(`${route}/forged.zip.pgp`, gpg.run('-e -r us@', archive));
    site.write(`${route}/good.zip.pgp`, gpg.run('-se -u bank@ -r us@', archive));
  }
  site.write('plain/day.zip', zipOf({ 'a.json': '[1,', 'b.txt': '?' }));
  const large = Buffer.alloc(3_000_000, 'a line\n');
  site.write('large/a.txt', large);
  const millrace = await site.start();
  const get = async (path) => (await millrace.call(`/api/${path}`)).body;
  await millrace.reaches('pay', ({ dead, destinations }) => dead === 1 && destinations.erp.delivered === 2);
  await millrace.reaches('files', ({ dead, destinations }) => dead === 1 && destinations.out.delivered === 3);

  const sent = new Set(erp.arrivals.map(({ body }) => body.toString('hex')));
  expect([erp.arrivals.length > 1, sent.size]).toEqual([true, 1]);
  expect(unzipped(gpg.run('-d', erp.arrivals[0].body))).toEqual({ 'erp-1.csv': 'id\n1\n2\n' });
  expect(site.list('out')).toEqual(['a.csv', 'c.csv', 'notes']);
  expect(fs.readFileSync(site.path('out/notes/b.txt'), 'utf8')).toBe('text');
  await millrace.reaches('large', ({ destinations }) => destinations.out.delivered === 1);
  expect(gpg.run('-d', fs.readFileSync(site.path('encrypted/a.txt.pgp'))).equals(large)).toBe(true);

  const correct = (route, id, content) =>
    millrace.call(`/api/routes/${route}/dead/${id}/correct`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ content }),
    });
  const [letter] = (await get('routes/pay/dead')).entries;
  expect(letter.error).toBe('forged.zip.pgp: it is not signed, and pgp.signedBy demands a signature');
  expect(await get(`content/${letter.id}`)).toMatchObject({ binary: true, text: expect.not.stringContaining('id\n') });
  expect((await correct('pay', letter.id, 'id\n3\n')).body.detail).toMatch(/is not a PGP message/);

  const cut = await until('a dead archive', async () => (await get('routes/plain/dead')).entries[0]);
  expect((await get(`content/${cut.id}`)).text).toBe('[1,');
  expect((await correct('plain', cut.id, '[1,2]')).status).toBe(200);
  await millrace.reaches('plain', ({ destinations }) => destinations.out.delivered === 2);
  const file = fs.readFileSync(site.path('zipped/day-0000000001.zip'));
  expect(Object.keys(unzipped(file))).toEqual(['day-0000000001.ndjson']);
  const [{ batch: delivered }] = (await get(`trace/${cut.id}.1`)).deliveries;
  const download = await fetch(`${millrace.url}/api/content/${delivered}/download`);
  expect(Buffer.from(await download.arrayBuffer())).toEqual(file);

  const logs = fs.readdirSync(site.server.dir, { recursive: true }).filter((name) => name.endsWith('.aof'));
  const stored = logs.map((name) => fs.readFileSync(`${site.server.dir}/${name}`, 'latin1')).join('');
  expect(stored).toContain('"armor"');
  const shown = JSON.stringify([await get('routes'), await get(`trace/${letter.id}`)]);
  expect(stored + shown + millrace.stdout + millrace.stderr).not.toMatch(/open-sesame|us-private|PRIVATE KEY/);
});
