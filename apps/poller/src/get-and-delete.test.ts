import fs from 'node:fs';
import { routeInProcess } from '../../../testing/route-in-process';
import { startSftpGateway } from '../../../testing/sftp-gateway';
import { until } from '../../../testing/until';
import { RoutePoller } from './route-poller';
import { PAUSE_MS } from './unfinished-files';

let gateway;
beforeEach(async () => (gateway = await startSftpGateway()));
afterEach(() => gateway.stop());

const put = (name, text, flag = 'w') => fs.writeFileSync(`${gateway.root}/${name}`, text, { flag });
const left = () => fs.readdirSync(gateway.root).filter((name) => !name.startsWith('.'));

async function accountWith(habits, settings) {
  Object.assign(gateway.habits, habits);
  const sftp = { ...gateway.settings, path: gateway.root, after: 'delete', settle: '0s', ...settings };
  const route = await routeInProcess({ from: [{ sftp }], read: { format: 'ndjson' } });
  await route.store.places.noteReads(route.store.route.from[0], 'again');
  const routePoller = new RoutePoller(route.context);
  route.stopLater(routePoller);
  const [poller] = await routePoller.openPollers();
  /** Polls, splits and puts away until the route's status has these counts. */
  const reaches = (counts) =>
    until(JSON.stringify(counts), async () => {
      await poller.pass();
      await route.split();
      await route.assign();
      await poller.tasks.lead();
      const status = await route.store.status();
      return Object.entries(counts).every(([name, count]) => status[name] === count);
    });
  return { ...route, poller, reaches };
}

test.each([{ noMkdir: true, noRename: true }, { noRename: true }])(
  'with %j a file stays until its items are stored, and its name can be used again',
  async (habits) => {
    const { poller, reaches } = await accountWith(habits, { marker: '.done' });
    put('a', '1\n2\n');
    put('a.done', '');
    await poller.pass();
    expect(left()).toEqual(['a']);
    await reaches({ items: 2, inFlight: 0 });
    expect(left()).toEqual([]);
    put('a', '1\n2\n');
    put('a.done', '');
    await reaches({ items: 4, inFlight: 0, dead: 0 });
    expect(left()).toEqual([]);
  },
);

test('a removal that is cut off is repeated, and one that is refused doubles nothing', async () => {
  const { poller, reaches, store } = await accountWith({ noMkdir: true });
  gateway.hangsUp = (_, request) => request === 'REMOVE' && !(gateway.hangsUp = undefined);
  gateway.answers = (request, usual, path) =>
    request === 'REMOVE' && fs.readFileSync(path, 'utf8') === '2\n' ? ['status', 3] : usual();
  put('a', '1\n');
  put('b', '2\n');
  await reaches({ items: 2, inFlight: 0 });
  expect(poller.polled.mailbox.obstacle()).toContain('after: keep');
  poller.polled.mailbox.obstacles.known.clear();
  await poller.pass();
  expect([left(), await store.status()]).toMatchObject([['b'], { messages: 2 }]);
});

test('a file is not removed while its writer may go on, and only what it adds goes out', async () => {
  const { reaches } = await accountWith({ noMkdir: true }, { settle: '1ms' });
  const makeQuiet = () => fs.utimesSync(`${gateway.root}/a`, new Date(), new Date(Date.now() - 10 * PAUSE_MS));
  put('a', '1\n');
  await reaches({ items: 1 });
  expect(left()).toEqual(['a']);
  put('a', '2\n', 'a');
  makeQuiet();
  await reaches({ items: 2, inFlight: 1 });
  expect(left()).toEqual([]);
  put('a', '1\n2\n3\n');
  makeQuiet();
  await reaches({ items: 5, inFlight: 1, dead: 0 });
});

test('where files are to be archived, they stay untaken and the setting is named', async () => {
  const { poller, reaches } = await accountWith({ noMkdir: true }, { after: 'archive' });
  put('a', '1\n');
  await reaches({ messages: 0, inFlight: 0 });
  expect([left(), poller.polled.mailbox.obstacle()]).toEqual([['a'], expect.stringContaining('after: delete')]);
});

/** Overwrites the file `a` just before the server carries out the first such request. */
function uploadBefore(moment) {
  let isDue = true;
  gateway.answers = (request, usual) => {
    if (request === moment && isDue) {
      isDue = false;
      put('a', '2\n3\n');
    }
    return usual();
  };
}

test.each(['RENAME', 'REMOVE'])('where files may be renamed, an upload just before %s is delivered', async (moment) => {
  const { reaches } = await accountWith({ noMkdir: true });
  put('a', '1\n');
  uploadBefore(moment);
  await reaches({ items: 3, inFlight: 0, dead: 0 });
  expect(fs.readdirSync(gateway.root)).toEqual([]);
});

test('where they may not, an upload that is removed with the file is reported', async () => {
  const { poller, reaches } = await accountWith({ noMkdir: true, noRename: true });
  put('a', '1\n');
  uploadBefore('REMOVE');
  await reaches({ items: 1, inFlight: 0 });
  expect(poller.polled.mailbox.obstacle()).toMatch(/"a" is lost: a new upload/);
});

test('a server that removes no open file has it removed once it is closed', async () => {
  const { reaches } = await accountWith({ noMkdir: true, noRename: true });
  let isOpen = false;
  gateway.answers = (request, usual) => {
    if (request === 'OPEN' || request === 'CLOSE') isOpen = request === 'OPEN';
    return request === 'REMOVE' && isOpen ? ['status', 4] : usual();
  };
  put('a', '1\n');
  await reaches({ items: 1, inFlight: 0 });
  expect(left()).toEqual([]);
});
