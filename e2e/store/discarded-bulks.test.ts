import { gzipSync } from 'node:zlib';
import { countWideLines, delivered, mailboxSystem, place, wideLine } from '../support/places';
import { range, until } from '../support/system';

test("clearing a broken envelope's bulks from the spill leaves those of the next file in its job", async () => {
  const [box, count] = [await place('folder'), 24_000];
  const top = { store: { spill: { folder: { path: 'spill' } } } };
  // Otherwise the cut file would wait for its writer to go on.
  const mill = await mailboxSystem(box, { source: { settle: '0s' }, top });
  const whole = gzipSync(range(count).map(wideLine).join(''));
  await box.put('in/a.gz', whole.subarray(0, -3));
  await box.put('in/b.gz', whole);
  const millrace = await mill.start('gateway,poller,splitter');
  await millrace.reaches('files', ({ messages, unsplit }) => messages === 2 && unsplit === 0);
  const trash = () => mill.server.call('KEYS', '*:trash');
  expect(await trash()).toHaveLength(1);

  await mill.start('repository');
  await until('the trash to be emptied', async () => (await trash()).length === 0);
  await mill.start('delivery');
  const failed = ({ destinations }) => destinations.out.error;
  const status = await millrace.reaches('files', (now) => delivered(count)(now) || failed(now));
  expect(failed(status)).toBeUndefined();
  expect([status.dead, await countWideLines(mill)]).toEqual([1, count]);
});
