// What gzip does not need of the wrappers' interface, shown with the example in testing/example-parts.
import fs from 'node:fs';
import { pack } from '../../testing/example-parts/wrapper';
import { withExampleParts } from '../support/example-parts';
import { receiver, until } from '../support/system';

const from = [{ folder: { path: 'in', settle: '0s', every: '20ms' } }];

test('each member is read from its start, and a damaged message delivers nothing', async () => {
  const to = { out: { batch: { message: true }, folder: { path: 'out' } } };
  const site = await withExampleParts({ routes: { r: { from, read: { format: 'csv' }, to } } });
  const message = pack('a,b\n1,2\n', 'c,d\n3,4\n5,6');
  site.write('in/bad.csv.parts', message.slice(0, -1));
  site.write('in/good.csv.parts', message);
  const millrace = await site.start();
  await millrace.reaches('r', ({ dead, destinations }) => dead === 1 && destinations.out.delivered === 3);
  const items = [
    { a: '1', b: '2' },
    { c: '3', d: '4' },
    { c: '5', d: '6' },
  ];
  expect(site.batches('out')).toEqual([items]);
  expect(JSON.stringify((await millrace.call('/api/routes/r/dead')).body)).toContain(
    'it is not valid parts: it is cut short',
  );

  site.write('good.csv.parts', message);
  const { stdout } = await site.run('read', 'good.csv.parts', '--format', 'csv');
  expect(stdout.trim().split('\n').map(JSON.parse)).toEqual(items);
});

test('each member of a raw message is an item', async () => {
  const read = { format: 'raw', compress: 'parts' };
  const site = await withExampleParts({ routes: { r: { from, read, to: { out: { folder: { path: 'out' } } } } } });
  site.write('in/bad', pack('lost', 'too').slice(0, -1));
  site.write('in/good', pack('first', 'second', 'third'));
  const millrace = await site.start();
  await millrace.reaches('r', ({ dead, destinations }) => dead === 1 && destinations.out.delivered === 3);
  expect(site.list('out').map((name) => fs.readFileSync(site.path('out', name), 'utf8'))).toEqual([
    'first',
    'second',
    'third',
  ]);
});

test('output that is not repeatable is the same in each attempt, also after a kill, and goes once it is delivered', async () => {
  let status = 503;
  const erp = await receiver(() => status);
  const out = { write: { compress: 'parts' }, retry: { delay: '20ms', maxDelay: '50ms' }, http: { url: erp.url } };
  const site = await withExampleParts({ routes: { r: { from: [{ http: {} }], to: { out } } } });
  const first = await site.start();
  await first.post('r', { n: 1 });
  await until('two attempts', () => erp.arrivals.length >= 2);
  expect(await site.server.call('KEYS', '*outputs:*')).toHaveLength(1);
  await first.kill();
  status = 200;
  await (await site.start()).reaches('r', ({ destinations }) => destinations.out.delivered === 1);

  expect(new Set(erp.arrivals.map(({ body }) => String(body))).size).toBe(1);
  expect(erp.arrivals[0].headers['content-type']).toBe('application/x-parts');
  expect(await site.server.call('KEYS', '*outputs:*')).toEqual([]);
  expect(await site.server.call('KEYS', '*payload:*!*')).toEqual([]);
});
