import fs from 'node:fs';
import { routeInProcess } from '../../../testing/route-in-process';
import { RoutePoller } from './route-poller';

async function mailboxWith(names, settings) {
  const route = await routeInProcess({ from: [{ folder: { path: 'in', ...settings } }] });
  fs.mkdirSync(route.path('in'));
  for (const name of names) fs.writeFileSync(route.path('in', name), '{}');
  const routePoller = new RoutePoller(route.context);
  route.stopLater(routePoller);
  const [poller] = await routePoller.openPollers();
  return { ...route, poller, left: () => fs.readdirSync(route.path('in')).filter((name) => !name.startsWith('.')) };
}

test('a pass claims the files that match as one intake, and asks for another at once', async () => {
  const { poller, left, jobs, store } = await mailboxWith(['a.json', 'b.json', 'c.txt'], {
    settle: '0s',
    match: '*.json',
  });
  expect(await poller.pass()).toBe(0);
  expect([left(), (await jobs('split')).length, (await store.status()).inFlight]).toEqual([['c.txt'], 1, 2]);
  expect(await poller.pass()).toBeUndefined();
});

test('a pass leaves a file that has not settled, and says when to look again', async () => {
  const { poller, left } = await mailboxWith(['a.json'], { settle: '1h' });
  expect(await poller.pass()).toBeGreaterThan(3_000_000);
  expect(left()).toEqual(['a.json']);
});

test('a pass takes a file once its marker is there', async () => {
  const { poller, left } = await mailboxWith(['a.json', 'a.json.done', 'b.json'], { marker: '.done' });
  await poller.pass();
  expect(left()).toEqual(['b.json']);
});
