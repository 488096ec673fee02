import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expireLocks, splitterClaims } from '../../testing/claims';
import {
  countWideLines,
  delivered,
  FULL,
  generate,
  KINDS,
  LONG_MS,
  mailboxSystem,
  MB,
  note,
  numbers,
  place,
  QUICK,
  wideLine,
} from '../support/places';
import { MINUTE, ndjson, range, until } from '../support/system';

jest.setTimeout(LONG_MS);

const sorted = (values) => values.toSorted((a, b) => a - b);

/** A lock runs out alike for every kind, so only one kind waits for that. */
async function kill(millrace, mill, kind) {
  await millrace.kill();
  if (kind !== 'folder') await expireLocks(mill.server);
}

describe.each(KINDS)('a mailbox of kind %s', (kind) => {
  test('a flood stays under the ceiling, and each file is taken once though a poller is killed', async () => {
    const [count, ceiling] = FULL || kind === 'folder' ? [10_000, 500] : [200, 20];
    const box = await place(kind);
    await box.putAll(count, (n) => [`in/${n}.ndjson`, ndjson([{ n }])]);
    const mill = await mailboxSystem(box, { route: { ceiling } });
    const [first, gateway] = await Promise.all([mill.start('poller'), mill.start('gateway,repository,delivery')]);
    await gateway.reaches('files', ({ messages }) => messages >= ceiling);
    if (kind !== 's3') expect(await box.visible('in')).toHaveLength(count - ceiling);
    await Promise.all([mill.start('poller'), mill.start('splitter')]);
    let most = 0;
    const watched = (condition) => (status) => ((most = Math.max(most, status.inFlight)), condition(status));
    await gateway.reaches(
      'files',
      watched(({ messages }) => messages > ceiling),
    );
    await first.kill();
    const status = await gateway.reaches('files', watched(delivered(count)), LONG_MS);

    note({ count, most });
    expect(most).toBeLessThanOrEqual(ceiling);
    expect(status).toMatchObject({ messages: count, items: count, dead: 0 });
    expect(sorted(numbers(mill))).toEqual(range(count));
    expect(await box.all('in')).toEqual(
      range(count)
        .map((n) => `.archive/${n}.ndjson`)
        .sort(),
    );
  });

  test('a file far larger than the backlog goes through once and in order, though its splitter is killed', async () => {
    const count = FULL ? 1_000_000 : 30_000;
    const box = await place(kind);
    const mill = await mailboxSystem(box, {
      route: { backlog: { items: 5000 } },
      to: { batch: { count: 2500, window: '1s' } },
    });
    await box.move('in/large.ndjson', generate(mill.path('large'), count, wideLine));
    const [rest, first] = await Promise.all([mill.start('gateway,poller,repository'), mill.start('splitter')]);
    await rest.reaches('files', ({ items }) => items >= 5000);
    const second = await mill.start('splitter');
    const claims = () => splitterClaims(mill.server);
    const held = await until('a claim', claims);
    await kill(first, mill, kind);
    await until('the other splitter to take over', async () => ![held, ''].includes(await claims()));
    expect((await rest.status('files')).items).toBeLessThan(count);
    expect(await box.all('in/.archive')).toEqual([]);
    const cut = box.proxy?.cutAfter(MB, 'down');
    const [delivery] = await Promise.all([mill.start('delivery'), cut]);
    await rest.reaches('files', delivered(count), LONG_MS);

    const peaks = [rest, second, delivery].map((millrace) => millrace.peakBytes());
    note({ peaks });
    expect(await countWideLines(mill)).toBe(count);
    expect(await box.all('in')).toEqual(['.archive/large.ndjson']);
    expect(Math.max(...peaks)).toBeLessThan(300 * MB);
  });

  test('a file that is being uploaded is left alone, and one under an earlier name is a new file', async () => {
    const box = await place(kind);
    const mill = await mailboxSystem(box, { source: { settle: '1h' } });
    // `settle` is measured by this clock, and so only the test can let it pass.
    let aheadMs = 0;
    const advance = () => mill.write('ahead', String((aheadMs += 20 * MINUTE)));
    advance();
    const ahead = "Number(require('node:fs').readFileSync('ahead', 'utf8'))";
    mill.write('clock.js', `const now = performance.now.bind(performance); performance.now = () => now() + ${ahead};`);
    const millrace = await mill.start(undefined, { nodeArgs: ['--require', './clock.js'] });
    const settle = (count) => millrace.reaches('files', ({ messages }) => messages >= count || void advance());
    await box.put('in/next.ndjson.part', ndjson([{ n: -1 }]));
    for (const n of range(20)) {
      if (kind === 's3') await box.put('in/orders.ndjson', ndjson(range(n + 1).map((n) => ({ n }))));
      else fs.appendFileSync(`${box.root}/in/orders.ndjson`, ndjson([{ n }]));
      await sleep(100);
      advance();
    }
    await settle(1);
    await millrace.reaches('files', delivered(20));
    await box.put('in/orders.ndjson', ndjson([{ n: 20 }]));
    await settle(2);

    expect(await millrace.reaches('files', delivered(21))).toMatchObject({ messages: 2, dead: 0 });
    expect(numbers(mill)).toEqual(range(21));
    expect(await box.visible('in')).toEqual(['next.ndjson.part']);
    const archived = await Promise.all((await box.all('in/.archive')).map((name) => box.get(`in/.archive/${name}`)));
    expect(sorted(archived.map((content) => String(content).split('\n').length - 1))).toEqual([1, 20]);
  });

  test('archiving that fails is shown and retried, and repeats no item', async () => {
    const box = await place(kind);
    const mill = await mailboxSystem(box);
    await box.put('in/a.ndjson', ndjson([{ n: 0 }, { n: 1 }]));
    if (kind !== 's3') await box.put('in/.archive', 'a file in the way');
    const poller = await mill.start('gateway,poller');
    await poller.reaches('files', ({ messages }) => messages === 1);
    poller.child.kill('SIGSTOP');
    const rest = await mill.start('gateway,splitter,repository,delivery');
    await rest.reaches('files', ({ destinations }) => destinations.out.delivered === 2);
    if (kind === 's3') box.proxy.refuse();
    poller.child.kill('SIGCONT');
    await rest.reaches('files', ({ problems }) => problems.some(({ step }) => step === 'archiving'));
    await (kind === 's3' ? box.proxy.heal() : box.remove('in/.archive'));

    await rest.reaches('files', ({ inFlight, problems }) => inFlight === 0 && problems.length === 0);
    expect(await box.all('in')).toEqual(['.archive/a.ndjson']);
    expect(await rest.status('files')).toMatchObject({ messages: 1, items: 2 });
    expect(numbers(mill)).toEqual([0, 1]);
  });

  test('marker, keep, delete, recursive and gzip, and a large file passed on under its own name', async () => {
    const box = await place(kind);
    const mill = await mailboxSystem(box, {
      route: {
        from: [
          box.at('marked', { ...QUICK, marker: '.done' }),
          box.at('kept', { ...QUICK, after: 'keep' }),
          box.at('deleted', { ...QUICK, after: 'delete', recursive: true }),
        ],
      },
    });
    const raw = {
      from: [box.at('raw', { ...QUICK, settle: '0s' })],
      read: { format: 'raw' },
      to: { out: box.at('passed', { name: '{filename}' }) },
    };
    mill.configure({ routes: { ...mill.config.routes, raw } });
    const large = randomBytes(20 * MB);
    const files = {
      'marked/ready': ndjson([{ n: 0 }]),
      'marked/ready.done': '',
      'marked/unready': ndjson([{ n: -1 }]),
      'kept/a': ndjson([{ n: 1 }]),
      'kept/below/a': ndjson([{ n: -1 }]),
      'deleted/a.ndjson.gz': gzipSync(ndjson([{ n: 2 }])),
      'deleted/x/y/a': ndjson([{ n: 3 }]),
      'deleted/cut.gz': gzipSync(ndjson(range(999).map(() => ({ n: -1 })))).subarray(0, -6),
      'raw/Größe 1.tar.gz': large,
      'raw/empty': '',
    };
    await Promise.all(Object.entries(files).map(([path, content]) => box.put(path, content)));
    expect(await mill.run('run', '--once')).toMatchObject({
      status: 3,
      stdout: expect.stringContaining('1 dead letter'),
    });
    await box.put('kept/b', ndjson([{ n: 4 }]));
    expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });

    expect(sorted(numbers(mill))).toEqual(range(5));
    expect(await box.all('marked')).toEqual(['.archive/ready', 'unready']);
    expect(await box.all('kept')).toEqual(['a', 'b', 'below/a']);
    const watched = kind === 's3' ? [] : ['.millrace/*/a.ndjson.gz', '.millrace/*/x/y/a'];
    const left = (await box.all('deleted')).map((path) => path.replace(/[^/]+\.taken/, '*'));
    expect(left.sort()).toEqual([...watched, '.unreadable/cut.gz']);
    expect(await box.all('passed')).toEqual(['Größe 1.tar.gz', 'empty']);
    expect(large.equals(await box.get('passed/Größe 1.tar.gz'))).toBe(true);
  });
});

describe.each(KINDS)('a destination of kind %s', (kind) => {
  test('a receiver that removes files at once gets each whole, through kills and cut connections', async () => {
    const [batches, lines] = [40, 500];
    const [box, target] = [await place('folder'), await place(kind)];
    const out = {
      batch: { count: lines, window: '1m' },
      rate: '2/100ms',
      retry: { delay: '50ms', maxDelay: '200ms' },
      ...target.at('out'),
    };
    const mill = await mailboxSystem(box, { route: { to: { out } } });
    Object.assign(mill.env, target.env);
    // Each fault gets a quarter of the batches, which it cannot miss however far the test falls behind.
    const send = (quarter, count = (batches * lines) / 4) =>
      box.move(
        `in/${quarter}`,
        generate(mill.path('lines'), count, (n) => wideLine(quarter * count + n)),
      );
    const digest = (content) => createHash('sha256').update(content).digest('hex');
    const received = [];
    const collect = async () => {
      for (const name of await target.visible('out')) {
        received.push([name, digest(await target.get(`out/${name}`))]);
        await target.remove(`out/${name}`);
      }
    };
    const collectUntil = (condition) => until(`${condition}`, async () => (await collect(), condition()), LONG_MS);
    const [rest, first] = await Promise.all([mill.start('gateway,poller,splitter,repository'), mill.start('delivery')]);
    await send(0);
    await collectUntil(() => received.length >= 3);
    await Promise.all([target.proxy?.cutAfter(0.7 * MB), send(1)]);
    await collectUntil(() => received.length >= 12);
    await kill(first, mill, kind);
    await Promise.all([mill.start('delivery'), send(2)]);
    await collectUntil(() => received.length >= 22);
    await Promise.all([target.proxy?.cutAfter(200, 'down'), send(3)]);
    await collectUntil(async () => delivered(batches * lines)(await rest.status('files')));
    await collect();

    const expected = range(batches).map((n) =>
      digest(
        range(lines, n * lines)
          .map(wideLine)
          .join(''),
      ),
    );
    // S3 may repeat an object, under the same name and with the same bytes.
    const distinct = kind === 's3' ? [...new Map(received.map((file) => [String(file), file])).values()] : received;
    expect(distinct.map(([, content]) => content)).toEqual(expected);
  });
});
