import fs from 'node:fs';
import { routeInProcess } from '../../../testing/route-in-process';
import { MailboxPoller } from './mailbox-poller';
import { RoutePoller } from './route-poller';

async function mailboxWith(names, settings, more) {
  const route = await routeInProcess({ from: [{ folder: { path: 'in', ...settings } }], ...more });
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

test('a shared marker leaves with its first file, and releases the others but no later upload', async () => {
  const names = ['a.csv', 'a.txt', 'a.xml', 'a.done'];
  const { poller, left, path, context, store } = await mailboxWith(names, { marker: '{stem}.done' }, { perJob: 1 });
  const { mailbox, line } = poller.polled;
  const claim = mailbox.claim.bind(mailbox);
  mailbox.claim = async (id, files) => (files[0].path === 'a.csv' ? claim(id, files) : [false]);
  await poller.pass();
  expect(left()).toEqual(['a.txt', 'a.xml']);

  mailbox.claim = claim;
  fs.writeFileSync(path('in/a.csv'), '{');
  fs.writeFileSync(path('in/a.txt'), '{');
  const restarted = new MailboxPoller(poller.polled, poller.tasks, poller.mutex, context);
  await restarted.pass();
  await restarted.pass();
  expect(left()).toEqual(['a.csv', 'a.txt']);
  expect(await store.routeKeys.command('smembers', `released:${line}`)).toEqual([]);
});
