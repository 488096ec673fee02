import fs from 'node:fs';
import { LocalFileSystem } from '../../../libs/connectors/src/folder/file-system';
import { routeInProcess } from '../../../testing/route-in-process';
import { until } from '../../../testing/until';
import { RoutePoller } from './route-poller';

afterEach(() => jest.restoreAllMocks());

test.each(['EACCES', 'EROFS'])('a folder that answers %s is read once "after: keep" is set', async (code) => {
  const route = await routeInProcess({ from: [{ folder: { path: 'in', settle: '0s' } }], read: { format: 'ndjson' } });
  fs.mkdirSync(route.path('in'));
  fs.writeFileSync(route.path('in/a'), '1\n2\n');
  // Permissions do not bind root, and a test cannot mount.
  const { makeFolder } = LocalFileSystem.prototype;
  jest.spyOn(LocalFileSystem.prototype, 'makeFolder').mockImplementation(function (path) {
    return path.includes('/in/')
      ? Promise.reject(Object.assign(new Error(code), { code }))
      : makeFolder.call(this, path);
  });

  const stopper = new AbortController();
  const before = new RoutePoller({ ...route.context, stopping: stopper.signal });
  const [first] = await before.openPollers();
  await until('the advice', async () => (await first.pass(), first.polled.mailbox.obstacle()?.includes('after: keep')));
  stopper.abort();
  await before.stop();

  route.store.route.from[0].after = 'keep';
  const after = new RoutePoller(route.context);
  route.stopLater(after);
  const [poller] = await after.openPollers();
  await until('both items', async () => {
    await poller.pass();
    await route.split();
    await route.assign();
    return (await route.store.status()).items === 2;
  });
  expect(fs.readdirSync(route.path('in'))).toEqual(['a']);
});
