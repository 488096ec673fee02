import fs from 'node:fs';
import { mailboxSystem, numbers, place, QUICK } from '../support/places';
import { ndjson, range, receiver, until } from '../support/system';

const saying = (status, text) => ({ status, stdout: expect.stringMatching(text) });

test('it exits with 0 when all is delivered, 3 for a dead letter of its own, and 2 for wrong usage', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, { to: { batch: { window: '1h' } } });
  await box.put('in/a', `${ndjson([{ n: 0 }])}{broken\n${ndjson([{ n: 1 }])}`);
  expect(await mill.run('run', '--once')).toMatchObject(saying(3, /1 dead letter\n.*2 items delivered/));
  await box.put('in/b', ndjson([{ n: 2 }]));
  expect(await mill.run('run', '--once')).toMatchObject(saying(0, /1 item delivered/));
  expect(await mill.run('run', '--once', '--role', 'poller')).toMatchObject({ status: 2 });
  expect(numbers(mill)).toEqual(range(3));
});

test('it gives up on a dead receiver after three attempts, and the next run delivers', async () => {
  const [box, erp] = [await place('folder'), await receiver(() => 503)];
  const mill = await mailboxSystem(box, {
    to: { folder: undefined, http: { url: erp.url }, retry: { delay: '100ms' } },
  });
  await box.put('in/a', ndjson([{ n: 0 }, { n: 1 }]));
  expect(await mill.run('run', '--once')).toMatchObject(saying(3, /2 items left queued.*503/));
  expect(erp.arrivals).toHaveLength(3);
  erp.answer = () => 200;
  expect(await mill.run('run', '--once')).toMatchObject(saying(0, /2 items delivered/));
  expect(erp.taken()).toEqual([{ n: 0 }, { n: 1 }]);
});

test('it finishes what a killed run left, in order', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, {
    to: { batch: { count: 5000, window: '1h' } },
    route: { perJob: 3, ceiling: 12 },
  });
  for (const file of range(30, 10))
    await box.put(`in/${file}`, ndjson(range(5000, (file - 10) * 5000).map((n) => ({ n }))));
  const killed = mill.spawn(['run', '--once']);
  await until('a delivery', () => mill.list('out').length > 0);
  expect(await killed.kill()).toBe('SIGKILL');
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect(numbers(mill).join()).toBe(range(150_000).join());
  expect(await box.all('in')).toEqual(range(30, 10).map((file) => `.archive/${file}`));
});

test('it names a mailbox that it cannot reach and a file that it cannot take, and takes the rest', async () => {
  const [away, box] = [await place('sftp'), await place('sftp')];
  const mill = await mailboxSystem(box, { route: { from: [away.at('in', { name: 'away' }), box.at('in', QUICK)] } });
  away.proxy.refuse();
  await box.put('in/a', ndjson([{ n: 0 }]));
  fs.writeFileSync(Buffer.from(`${box.root}/in/gr\xf6\xdfe`, 'latin1'), '{}');
  const result = await mill.run('run', '--once');
  expect(result).toMatchObject(saying(3, /source away/));
  expect(result).toMatchObject(saying(3, /not UTF-8/));
  expect(numbers(mill)).toEqual([0]);
});

test('it waits out a long settle', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, { source: { settle: '11s', every: '1m' } });
  await box.put('in/a', ndjson([{ n: 0 }]));
  expect(await mill.run('run', '--once')).toMatchObject(saying(0, /1 item delivered/));
});

test('after Ctrl-C, its summary and that of the next run count every item', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, { to: { batch: { count: 20_000, window: '1h' } } });
  await box.put('in/a', ndjson(range(200_000).map((n) => ({ n }))));
  const stopped = mill.spawn(['run', '--once']);
  await until('a delivery', () => mill.list('out').length > 0);
  expect(await stopped.kill('SIGINT')).toBe(0);
  const delivered = ({ stdout }) => Number(/([\d,]+) items delivered/.exec(stdout)[1].replaceAll(',', ''));
  expect(delivered(stopped) + delivered(await mill.run('run', '--once'))).toBe(200_000);
  expect(numbers(mill).join()).toBe(range(200_000).join());
});

test('it logs each cause of a dead letter', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, { to: { key: 'n' } });
  await box.put('in/a', '{broken\n{}\n{}\n');
  const { stderr } = await mill.run('run', '--once');
  expect(stderr).toMatch(/is a dead letter: .*not valid JSON/);
  expect(stderr).toMatch(/with 1 more like it: .*n finds nothing/);
});
