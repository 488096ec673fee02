import { operated } from '../support/operator';
import { expectAccounted, ndjson, range, receiver, system, until } from '../support/system';

async function commanded(route) {
  const operator = await operated(route);
  operator.site.env.MILLRACE_URL = operator.gateway.url;
  const run = async (...args) => {
    const { status, stdout, stderr } = await operator.site.run(...args);
    expect({ args, status, stderr }).toMatchObject({ status: 0 });
    return stdout;
  };
  return { ...operator, run, json: async (...args) => JSON.parse(await run(...args, '--json')) };
}

test('an operator sends, traces, mends and replays from the command line, and escapes stay text', async () => {
  const erp = await receiver(() => ({ status: 400, body: 'closed' }));
  const { site, gateway, run, json, reaches, delivered } = await commanded({
    index: { order: 'order' },
    to: { out: { key: 'key', batch: { window: '10m' }, onRefusal: 'hold', http: { url: erp.url } } },
  });
  const broken = '{"order": \x1b[2J\u009b';
  site.write('day.ndjson', `${ndjson([{ order: 4711, key: '\x1b]0;title\x07' }])}${broken}\n`);
  const { id } = await json('send', 'orders', 'day.ndjson');
  await run('flush', 'orders');
  await reaches(({ heldBatches, dead }) => heldBatches + dead === 2);

  const [{ id: batch }] = (await json('held', 'list', 'orders')).entries;
  const lines = [
    ['status'],
    ['trace', '4711'],
    ['trace', batch],
    ['held', 'list', 'orders'],
    ['dead', 'causes', 'orders'],
    ['dead', 'list', 'orders'],
    ['dead', 'show', 'orders', `${id}.2`],
    ['dead', 'show', 'orders', `${id}.2`, '--json'],
  ];
  const shown = await Promise.all(lines.map((args) => run(...args)));
  expect(shown.join('')).not.toMatch(/[^\P{Cc}\n]/u);
  const expected = [
    /orders: Held: 1 batch held for out/,
    /\.1: held/,
    /\\u001b\]0;title/,
    /closed/,
    /1 {2}read: /,
    /1 dead letter\./,
    /\\u001b\[2J\\u009b/,
    /"stage":"read"/,
  ];
  expect(shown).toEqual(expected.map((text) => expect.stringMatching(text)));
  expect((await run('dead', 'show', 'orders', `${id}.2`, '--content')).trim()).toBe(broken);

  erp.answer = () => 200;
  site.write('mended.json', '{"order":4712,"key":"b"}');
  await run('dead', 'correct', 'orders', `${id}.2`, 'mended.json');
  await Promise.all([run('held', 'retry', 'orders', '--all'), run('flush', 'orders')]);
  await delivered(2);
  expect(await json('replay', batch)).toMatchObject({ of: batch });
  await delivered(3);
  await expectAccounted(gateway, 'orders', [id], { replayed: { out: 1 } });

  const failures = [
    ['dead', 'retry', 'orders', `${id}.2`],
    ['dead', 'discard', 'orders'],
    ['pause', 'ordrs'],
    ['trace', `${id}.3`],
  ];
  expect(await Promise.all(failures.map((args) => site.run(...args)))).toMatchObject([
    { status: 3, stdout: expect.stringMatching(/was left/) },
    { status: 2, stderr: expect.stringMatching(/ids or --all/) },
    { status: 1, stderr: expect.stringMatching(/The routes are: orders/) },
    { status: 1, stderr: expect.stringMatching(/no such item/) },
  ]);
});

test('send waits at a limit and keeps the order, while status watches', async () => {
  const { site, gateway, run, reaches, delivered } = await commanded({
    backlog: { items: 2 },
    to: { out: { folder: { path: 'outbox' } } },
  });
  const files = range(4).map((n) => `${n}.ndjson`);
  files.forEach((file, n) => site.write(file, ndjson([{ n }])));
  await run('pause', 'orders');
  const [watch, send] = [
    site.spawn(['status', 'orders', '--watch', '--json']),
    site.spawn(['send', 'orders', ...files, 'absent.ndjson']),
  ];
  await reaches(({ messages }) => messages === 2);
  await run('resume', 'orders');
  expect(await send.exited).toBe(1);
  expect(send.stderr).toMatch(/Cannot read absent.ndjson[^]*Sent 4 of 5 files/);
  await delivered(4);
  expect(site.batches('outbox').flat()).toEqual(range(4).map((n) => ({ n })));
  await expectAccounted(gateway, 'orders', send.stdout.match(/^\S+/gm));
  await until('the watch to show the deliveries', () => watch.stdout.includes('"delivered":4'));
});

test('send repeats a file under the same Idempotency-Key, and no command loads Nest', async () => {
  const answers = [503, { status: 429, headers: { 'retry-after': '0.01' } }];
  const gateway = await receiver(() => answers.shift() ?? { status: 202, body: { id: 'accepted' } });
  const site = await system({ routes: {} }, { server: null });
  site.write('a.json', '{}');
  site.write('loaded.js', "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));");
  const nodeArgs = ['--require', './loaded.js'];
  const send = site.spawn(['send', 'orders', 'a.json', 'a.json', '--url', gateway.url], {
    nodeArgs,
    env: { MILLRACE_TOKEN: 'sender' },
  });
  expect(await send.exited).toBe(0);
  const keys = gateway.arrivals.map(({ headers }) => headers['idempotency-key']);
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);
  expect(gateway.arrivals[0].headers.authorization).toBe('Bearer sender');

  for (const name of ['status', 'trace', 'send', 'flush', 'pause', 'resume', 'dead', 'held', 'replay']) {
    const help = site.spawn([name, '--help'], { nodeArgs });
    expect(await help.exited).toBe(0);
    expect(help.stderr).toContain(`commands/${name}.js`);
    expect(help.stderr).not.toMatch(/nestjs|ioredis|zod|gateway/);
  }
});
