import fs from 'node:fs';
import { startSentinel, startValkey } from '../../testing/valkey';
import {
  countWideLines,
  delivered,
  FULL,
  generate,
  LONG_MS,
  mailboxSystem,
  MB,
  note,
  place,
  wideLine,
} from '../support/places';
import { range, system, until } from '../support/system';

jest.setTimeout(LONG_MS);

const STORE_MIB = FULL ? 128 : 32;

async function smallSystem(box, spill, options = {}) {
  const server = await startValkey({ args: ['--maxmemory', `${STORE_MIB}mb`] });
  const mill = await mailboxSystem(box, {
    ...options,
    server,
    top: { ...options.top, store: { spill: spill?.at('spill') } },
  });
  Object.assign(mill.env, spill?.env);
  return mill;
}

async function memory({ server }, figure) {
  return Number(new RegExp(`${figure}:(\\d+)`).exec(await server.call('INFO', 'memory'))[1]);
}

async function expectBounded(mill, millrace, startMs) {
  const storeBytes =
    1024 * Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${mill.server.pid}/status`, 'utf8'))[1]);
  const figures = {
    processBytes: millrace.peakBytes(),
    storeBytes,
    storeUsedBytes: await memory(mill, 'used_memory_peak'),
  };
  note({ ...figures, tookMs: Date.now() - startMs });
  expect(Math.max(figures.processBytes, storeBytes)).toBeLessThan(300 * MB);
  expect(figures.storeUsedBytes).toBeLessThan(STORE_MIB * 2 ** 20);
}

function xmlFile(mill, count) {
  const element = (n) => `<o><n>${String(n).padStart(9, '0')}</n><text>${'x'.repeat(972)}</text></o>\n`;
  return generate(mill.path('orders.xml'), count, element, '<all>', '</all>');
}

const XML = { route: { read: { format: 'xml', path: '/all/o' } } };

describe.each(['folder', 's3'])('a spill of kind %s', (kind) => {
  test('small, prompt work never touches it, and a batch far larger than the store arrives whole', async () => {
    const [box, spill, count] = [await place('folder'), await place(kind), FULL ? 2_000_000 : 60_000];
    const mill = await smallSystem(box, spill, {
      top: { retention: { disk: 1 } },
      to: { batch: { count, window: '1h' } },
    });
    const prompt = { from: [{ http: {} }], to: { out: { batch: { window: '50ms' }, folder: { path: 'prompt' } } } };
    mill.configure({ ...mill.config, routes: { ...mill.config.routes, prompt } });
    const millrace = await mill.start();
    await Promise.all(range(50).map((n) => millrace.post('prompt', { n })));
    await millrace.reaches('prompt', delivered(50));
    expect(await spill.all('spill')).toEqual([]);

    for (const file of range(4)) {
      await box.move(
        `in/${file}`,
        generate(mill.path('lines'), count / 4, (n) => wideLine(n + (file * count) / 4)),
      );
    }
    const startMs = Date.now();
    await millrace.reaches('files', delivered(count), LONG_MS);
    await expectBounded(mill, millrace, startMs);
    expect([mill.list('out').length, await countWideLines(mill)]).toEqual([1, count]);
    await until('an empty spill', async () => (await spill.all('spill')).length === 0);
  });

  test('an XML file far larger than the store arrives whole', async () => {
    const [box, count] = [await place('folder'), FULL ? 1_000_000 : 40_000];
    const mill = await smallSystem(box, await place(kind), XML);
    await box.move('in/orders.xml', xmlFile(mill, count));
    const [millrace, startMs] = [await mill.start(), Date.now()];
    await millrace.reaches('files', delivered(count), LONG_MS);
    await expectBounded(mill, millrace, startMs);
    expect(await countWideLines(mill)).toBe(count);
  });

  test('orphans are swept, and what is still needed is not', async () => {
    const [box, spill] = [await place('folder'), await place(kind)];
    const mill = await smallSystem(box, spill, { to: { batch: { count: 20_001, window: '1d' } } });
    await box.move('in/a', generate(mill.path('lines'), 20_000, wideLine));
    const millrace = await mill.start();
    await millrace.reaches('files', ({ items, inFlight }) => items === 20_000 && inFlight === 0);
    const [needed] = await spill.visible('spill');
    const orphan = `${needed}-orphan`;
    const foreign = needed.replace(/~.*/, '~-of-another-store');
    await spill.put(`spill/${foreign}`, 'needed elsewhere');
    await spill.put(`spill/${orphan}`, 'left by a crash');
    mill.write('later.js', 'const { now } = Date; Date.now = () => now() + 61 * 60_000;');
    // The S3 client signs with a clock that it takes from the server.
    const sweeper = await mill.start('repository', { nodeArgs: ['--require', mill.path('later.js')] });
    await until(
      () => `the sweep\n${sweeper.stderr}`,
      async () => !(await spill.all('spill')).includes(orphan),
    );
    await sweeper.kill('SIGTERM');
    expect(await spill.all('spill')).toContain(foreign);
    await box.put('in/b', wideLine(20_000));
    await millrace.reaches('files', delivered(20_001));
    expect(await countWideLines(mill)).toBe(20_001);
  });
});

test('without a spill, an envelope that can never fit is refused whole, and the next file goes through', async () => {
  const box = await place('folder');
  const mill = await smallSystem(box, undefined, XML);
  await box.move('in/a.xml', xmlFile(mill, STORE_MIB * 1000));
  await box.move('in/b.xml', xmlFile(mill, 3));
  const millrace = await mill.start();
  expect(await millrace.reaches('files', delivered(3))).toMatchObject({ items: 3, dead: 1 });
  expect((await millrace.call('/api/routes/files/dead')).body.entries[0].error).toContain('store.spill');
  expect(await box.all('in')).toEqual(['.archive/b.xml', '.unreadable/a.xml']);
});

test('with a spill, an envelope with too many items to list is refused whole', async () => {
  const mill = await system({
    store: { memory: '6MiB', spill: { folder: { path: 'spill' } } },
    routes: {
      files: { from: [{ folder: { path: 'in', settle: '0s' } }], to: { out: { batch: {}, folder: { path: 'out' } } } },
    },
  });
  mill.write('in/many.json', `[${'0,'.repeat(3_000_000)}0]`);
  const millrace = await mill.start();
  expect(await millrace.reaches('files', ({ dead, inFlight }) => dead && !inFlight)).toMatchObject({
    items: 0,
    dead: 1,
  });
  const { entries } = (await millrace.call('/api/routes/files/dead')).body;
  expect(entries[0].error).toContain('raise store.memory');
});

test.each(['no spill', 'a spill that fails'])('with %s, history gives way before intake is refused', async (how) => {
  const spill = how === 'no spill' ? undefined : await place('s3');
  spill?.proxy.refuse();
  const mill = await smallSystem(await place('folder'), spill, {
    route: { from: [{ http: {} }] },
    to: { batch: { count: 500 } },
  });
  const millrace = await mill.start();
  const [body, used] = [range(500).map(wideLine).join(''), []];
  for (const sent of range(3 * STORE_MIB, 1)) {
    expect((await millrace.post('files', body)).status).toBe(202);
    await millrace.reaches('files', delivered(sent * 500));
    used.push(await memory(mill, 'used_memory'));
  }
  note({ mostUsedBytes: Math.max(...used) });
  expect(Math.max(...used)).toBeLessThan(0.7 * STORE_MIB * 2 ** 20);
});

test('a replication backlog that is as large as store.memory does not stop intake', async () => {
  const server = await startSentinel();
  const route = { from: [{ http: {} }], read: { format: 'ndjson' }, to: { out: { folder: { path: 'out' } } } };
  const site = await system({ store: { memory: '10MiB' }, routes: { files: route } }, { server });
  const primary = await server.primary();
  for (let n = 0; n < 24; n++) await primary.call('SET', 'other', 'x'.repeat(2 ** 19));
  await primary.call('DEL', 'other');
  await until('the replica', async () => (await primary.call('WAIT', 1, 100)) === 1);
  expect(Number(/used_memory:(\d+)/.exec(await primary.call('INFO', 'memory'))[1])).toBeGreaterThan(10 * 2 ** 20);

  const millrace = await site.start();
  expect((await millrace.post('files', { n: 1 })).status).toBe(202);
  await millrace.reaches('files', ({ destinations }) => destinations.out.delivered === 1);
});

test('an empty payload that has waited long leaves the store like any other', async () => {
  const box = await place('folder');
  const mill = await smallSystem(box, await place('folder'), {
    source: { settle: '0s' },
    route: { read: { format: 'json' } },
  });
  await box.put('in/empty', '');
  await (await mill.start('gateway,poller,splitter,repository')).reaches('files', ({ dead }) => dead === 1);
  const [resident] = await mill.server.call('KEYS', '*:resident');
  for (const blob of await mill.server.call('ZRANGE', resident, 0, -1))
    await mill.server.call('ZADD', resident, 0, blob);
  await until('the move', async () => (await mill.server.call('EXISTS', resident)) === 0);
});
