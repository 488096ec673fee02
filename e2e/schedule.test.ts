import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { machine, tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from '../testing/programs';
import { startValkey } from '../testing/valkey';
import { outReaches, routeTo, send } from './orders';
import { afterwards, system } from './system';

/** Deadlines follow the store's clock, so only the server runs under libfaketime. */
async function serverWithClock(startTime) {
  const dir = mkdtempSync(join(tmpdir(), 'millrace-clock-'));
  afterwards(() => rmSync(dir, { recursive: true }));
  const setClock = (time) => {
    const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
    writeFileSync(join(dir, 'next'), `${seconds < 0 ? '' : '+'}${seconds}\n`);
    renameSync(join(dir, 'next'), join(dir, 'offset'));
  };
  setClock(startTime);
  const library = ['lib', 'root/usr/lib']
    .map((lib) => join(program('faketime'), '../..', lib, `${machine()}-linux-gnu/faketime/libfaketime.so.1`))
    .find(existsSync);
  const env = {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: join(dir, 'offset'),
    FAKETIME_NO_CACHE: '1',
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
  };
  return { server: await startValkey({ env }), setClock };
}

test('a daily schedule makes one batch a day across both daylight-saving changes', async () => {
  const { server, setClock } = await serverWithClock('2031-03-28T12:00Z');
  const destination = { batch: { schedule: '30 2 * * *', timezone: 'Europe/Berlin' }, folder: { path: 'out' } };
  const installation = await system({ routes: { orders: routeTo(destination) } }, { server });
  const millrace = await installation.start();

  // 02:30 does not come on 30 March, and comes twice on 26 October. Each row is the times of one batch's items.
  const days = [
    ['03-28T12:00', '03-29T01:25'],
    ['03-29T01:35', '03-30T00:55'],
    ['03-30T01:35', '03-31T00:25'],
    ['03-31T00:35'],
    ['10-24T12:00', '10-25T00:25'],
    ['10-25T00:35', '10-26T00:25'],
    ['10-26T00:35', '10-26T01:25', '10-26T01:35', '10-27T01:25'],
  ];
  for (const [before, time] of days.flat().entries()) {
    setClock(`2031-${time}Z`);
    await send(millrace, [{ time }]);
    await millrace.reaches('orders', ({ destinations: { out } }) => out.delivered + out.pending > before);
  }
  setClock('2031-10-27T01:35Z');
  await outReaches(millrace, { pending: 0 });
  expect(installation.batches('out').map((batch) => batch.map(({ time }) => time))).toEqual(days);
});
