import fs from 'node:fs';
import { expireLocks, splitterClaims } from '../../testing/claims';
import { delivered, LONG_MS, mailboxSystem, numbers, place } from '../support/places';
import { ndjson, range, until } from '../support/system';

jest.setTimeout(LONG_MS);

/** Its `map` kills the splitter, whose child it runs in, at an item marked `kills`, for as long as that file exists. */
async function withKillingMap(box) {
  const mill = await mailboxSystem(box, { to: { map: './map.mjs' } });
  const map = `import fs from 'node:fs';
    const kill = [process.ppid, process.pid].map((pid) => () => process.kill(pid, 'SIGKILL'));
    export default (item) => (item.kills && fs.existsSync(item.kills) && kill.forEach((one) => one()), item);`;
  mill.write('map.mjs', map);
  mill.write('trigger', '');
  return mill;
}

test('files of very different sizes keep their order through parallel splitters', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, {
    route: { perJob: 1, backlog: { items: 20_000 } },
    to: { batch: { count: 3000, window: '200ms' } },
  });
  let count = 0;
  for (const file of range(40, 10)) {
    const size = file % 10 === 0 ? 40_000 : 3;
    await box.put(`in/${file}`, ndjson(range(size, count).map((n) => ({ n }))));
    count += size;
  }
  await Promise.all([mill.start('splitter'), mill.start('splitter')]);
  await (await mill.start()).reaches('files', delivered(count));
  expect(numbers(mill).join()).toBe(range(count).join());
});

test('a message that kills every worker becomes a dead letter by itself', async () => {
  const box = await place('folder');
  const mill = await withKillingMap(box);
  await box.putAll(5, (n) => [`in/${n}`, ndjson([n === 2 ? { kills: mill.path('trigger') } : { n }])]);
  const rest = await mill.start('gateway,poller,repository,delivery');
  let splitter;
  const restart = async () => {
    if (splitter?.alive) return;
    await expireLocks(mill.server);
    splitter = mill.spawn(['run', '--port', '0', '--role', 'splitter']);
  };
  await until('the others', async () => (await restart(), delivered(4)(await rest.status('files'))), LONG_MS);
  expect(await rest.status('files')).toMatchObject({ dead: 1 });
  expect(numbers(mill)).toEqual([0, 1, 3, 4]);
  expect(await box.all('in/.unreadable')).toEqual(['2']);
});

test('a few restarts do not condemn a healthy message', async () => {
  const box = await place('folder');
  const mill = await withKillingMap(box);
  await box.put('in/a', ndjson([{ n: 0 }, { n: 1, kills: mill.path('trigger') }]));
  const rest = await mill.start('gateway,poller,repository,delivery');
  for (let restarts = 0; restarts < 4; restarts++) {
    expect(await mill.spawn(['run', '--port', '0', '--role', 'splitter']).exited).toBe('SIGKILL');
    await expireLocks(mill.server);
  }
  fs.rmSync(mill.path('trigger'));
  await mill.start('splitter');
  expect(await rest.reaches('files', delivered(2))).toMatchObject({ dead: 0 });
});

test('no number of restarts condemns a message that waits for a receiver', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, {
    route: { backlog: { items: 10 } },
    to: { batch: { count: 1000, window: '1s' } },
  });
  await box.put('in/a', ndjson(range(100_000).map((n) => ({ n }))));
  const rest = await mill.start('gateway,poller,repository');
  const claims = () => splitterClaims(mill.server);
  for (let restarts = 0; restarts < 8; restarts++) {
    const before = await claims();
    const splitter = await mill.start('splitter');
    await until('a claim', async () => ![before, ''].includes(await claims()));
    await rest.reaches('files', ({ items }) => items > 0);
    await splitter.kill();
    await expireLocks(mill.server);
  }
  await mill.start('splitter,delivery');
  expect(await rest.reaches('files', ({ inFlight }) => inFlight === 0)).toMatchObject({ dead: 0 });
});
