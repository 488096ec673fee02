import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { CreateBucketCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import {
  countWideLines,
  delivered,
  FULL,
  generate,
  LONG_MS,
  mailboxSystem,
  MB,
  numbers,
  place,
  QUICK,
  wideLine,
} from '../support/places';
import { ndjson, range, until } from '../support/system';

jest.setTimeout(LONG_MS);

const problemsOf = ({ problems }) => Object.fromEntries(problems.map(({ subject, error }) => [subject, error]));

test('a wrong password, a changed host key and a missing bucket show with their causes, and lose nothing', async () => {
  const [box, sftp, s3] = [await place('folder'), await place('sftp'), await place('s3')];
  const from = (password, hostKey) => [
    sftp.at('a', { ...QUICK, name: 'password', ...password }),
    sftp.at('b', { ...QUICK, name: 'key', ...hostKey }),
    s3.at('in', { ...QUICK, name: 'bucket', bucket: 'later', prefix: '' }),
    box.at('in', QUICK),
  ];
  const wrong = from({ privateKey: undefined, password: 'not-the-secret' }, { hostKey: `SHA256:${'A'.repeat(43)}` });
  const mill = await mailboxSystem(s3, { route: { from: wrong } });
  await Promise.all([sftp.put('a/1', ndjson([{ n: 2 }])), sftp.put('b/1', ndjson([{ n: 3 }]))]);
  const first = await mill.start();
  const status = await first.reaches('files', ({ problems }) => problems.length === 3);
  expect(problemsOf(status)).toEqual({
    'source password': expect.stringMatching(/password/),
    'source key': expect.stringContaining(sftp.server.hostKeys.ed25519),
    'source bucket': expect.stringMatching(/later.*NoSuchBucket/),
  });
  expect(JSON.stringify(status) + first.stderr).not.toContain('not-the-secret');
  await box.put('in/1', ndjson([{ n: 0 }]));
  await first.reaches('files', delivered(1));

  await s3.server.client.send(new CreateBucketCommand({ Bucket: 'later' }));
  await s3.server.client.send(new PutObjectCommand({ Bucket: 'later', Key: '1', Body: ndjson([{ n: 1 }]) }));
  await first.reaches('files', (status) => delivered(2)(status) && status.problems.length === 2);
  expect(await first.kill('SIGTERM')).toBe(0);
  mill.configure({ routes: { files: { ...mill.config.routes.files, from: from() } } });
  await (await mill.start()).reaches('files', (status) => delivered(4)(status) && status.problems.length === 0);
  expect(numbers(mill).sort()).toEqual(range(4));
});

test('a disk that takes no more shows with its cause, leaves no part of a file, and is tried again', async () => {
  const box = await place('folder');
  const mill = await mailboxSystem(box, {
    to: { batch: { message: true }, retry: { delay: '100ms', maxDelay: '200ms' } },
  });
  const millrace = await mill.start();
  // A limit on the size of its files fails a write halfway, as a full disk does, and needs no mount.
  const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${millrace.pid}`, `--fsize=${bytes}:`]);
  limitFiles(MB);
  await box.move('in/lines', generate(mill.path('lines'), 3000, wideLine));
  await millrace.reaches('files', ({ destinations: { out } }) => out.failures > 1 && /too large/i.test(out.error));
  expect(mill.list('out')).toEqual([]);
  limitFiles('unlimited');
  await millrace.reaches('files', delivered(3000));
  expect(await countWideLines(mill)).toBe(3000);
  expect(fs.readdirSync(mill.path('out'))).toHaveLength(1);
});

test('mailboxes whose files cannot be claimed leave the ceiling to the others', async () => {
  const box = await place('folder');
  const from = ['a', 'b', 'c', 'in'].map((name) => box.at(name, { ...QUICK, name }));
  const mill = await mailboxSystem(box, { route: { from, ceiling: 16, perJob: 2 } });
  for (const name of 'abc') await box.put(`${name}/.millrace`, 'a file in the way');
  await box.putAll(60, (n) => [`${'abc'[n % 3]}/${n}`, ndjson([{ n }])]);
  const millrace = await mill.start();
  await millrace.reaches('files', ({ problems }) => problems.length === 3);
  await box.put('in/1', ndjson([{ n: 60 }]));
  await millrace.reaches('files', ({ destinations, inFlight }) => destinations.out.delivered === 1 && inFlight === 6);
  for (const name of 'abc') await box.remove(`${name}/.millrace`);
  await millrace.reaches('files', delivered(61));
  expect(numbers(mill).sort()).toEqual(range(61).sort());
});

test('a mailbox that hangs with files in flight leaves a splitter to the others', async () => {
  const [box, sftp] = [await place('folder'), await place('sftp')];
  const mill = await mailboxSystem(box, { route: { from: [sftp.at('in', QUICK), box.at('in', QUICK)], perJob: 1 } });
  await sftp.putAll(8, (n) => [`in/${n}`, ndjson([{ n: n + 1 }])]);
  const rest = await mill.start('gateway,poller,repository,delivery');
  await rest.reaches('files', ({ messages }) => messages === 8);
  sftp.proxy.goDark();
  const { accepted } = sftp.proxy;
  const splitter = await mill.start('splitter');
  await until('the splitter to call', () => sftp.proxy.accepted > accepted);
  await box.put('in/1', ndjson([{ n: 0 }]));
  await rest.reaches('files', ({ destinations }) => destinations.out.delivered === 1);
  expect(splitter.stderr).not.toContain('reading failed');
  sftp.proxy.heal();
  await rest.reaches('files', delivered(9));
  expect(numbers(mill).sort()).toEqual(range(9));
});

test('among 300 mailboxes, a file waits neither for one that is flooded nor for one that does not answer', async () => {
  const [box, away] = [await place('folder'), await place('sftp')];
  const flood = FULL ? 100_000 : 10_000;
  const pace = { every: '1s', settle: '0s' };
  const from = [away.at('in', pace), ...range(299).map((n) => box.at(`in-${n}`, pace))];
  // The rate keeps the flood going for longer than the test waits.
  const mill = await mailboxSystem(box, { route: { from, rate: '20/200ms' } });
  away.proxy.goDark();
  await box.putAll(flood, (n) => [`in-0/${n}`, '{}']);
  const millrace = await mill.start();
  await millrace.reaches('files', ({ messages }) => messages > 0 && away.proxy.open > 0);
  const files = range(20).map((at) => `in-${1 + at * 15}/a`);
  for (const file of files) await box.put(file, '{}');
  await until('all to be taken', () => !files.some((file) => fs.existsSync(`${box.root}/${file}`)));
  const { messages, problems } = await millrace.status('files');
  expect(messages).toBeLessThan(flood);
  // The call that gets no answer has yet to fail.
  expect(problems).toEqual([]);
});

test("a route's rate holds for its mailboxes across pollers", async () => {
  const box = await place('folder');
  const route = { from: [box.at('a', QUICK), box.at('b', QUICK)], rate: '10/500ms' };
  const mill = await mailboxSystem(box, { route, to: { map: { at: '$message.receivedAt' } } });
  const [first, second] = await Promise.all([
    mill.start('poller'),
    mill.start('poller'),
    mill.start('splitter,repository,delivery'),
  ]);
  await box.putAll(60, (n) => [`${'ab'[n % 2]}/${n}`, '{}']);
  await until('some files', () => mill.batches('out').flat().length >= 10);
  await Promise.all([first.kill('SIGTERM'), mill.start('poller').then(() => second.kill('SIGTERM'))]);
  await until('all files', () => mill.batches('out').flat().length === 60);
  const times = mill
    .batches('out')
    .flat()
    .map(({ at }) => Date.parse(at))
    .sort();
  expect(Math.min(...times.slice(10).map((ms, at) => ms - times[at]))).toBeGreaterThanOrEqual(500);
});
