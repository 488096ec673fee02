import fc from 'fast-check';
import { expandSpans } from '../bulks/manifest';
import { Bench, entriesOf, ndjson, rulesOf } from '../testing/bench';

const SEED = { seed: 20270102 };
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const decimal = (cents) => (cents / 100).toFixed(2);

/** Each format as the model writes it. A fixed trailer holds 9 items and a total of 99.99. */
const FORMATS = {
  ndjson: { write: { format: 'ndjson' }, text: ndjson },
  json: { write: { format: 'json', wrap: 'all' }, text: (all) => JSON.stringify({ all }) },
  fixed: {
    write: {
      format: 'fixed',
      header: [{ value: '$batch.key', width: 3 }],
      fields: [{ value: 'id', type: 'zoned', digits: 30, sign: 'none' }],
      trailer: [
        { value: '$batch.count', type: 'zoned', digits: 1, sign: 'none' },
        { value: '$batch.totals.sum', type: 'zoned', digits: 4, scale: 2, sign: 'leading' },
      ],
    },
    fits: (items) => items.length <= 9 && Math.abs(centsOf(items)) <= 9999,
    text(items) {
      const cents = centsOf(items);
      const total = (cents < 0 ? '-' : '+') + String(Math.abs(cents)).padStart(4, '0');
      const records = items.map(({ id }) => String(id).padStart(30, '0'));
      return `${[items[0].key.padEnd(3), ...records, items.length + total].join('\n')}\n`;
    },
  },
};

function centsOf(items) {
  return items.reduce((sum, { amount }) => sum + Math.round(100 * Number(amount)), 0);
}

/** The rules as the manual states them, one item at a time. It knows nothing of bulks. */
function model(rules, format, events) {
  const open = new Map();
  const sealed = [];
  const seal = (slot, reason, atMs) => {
    const { items } = open.get(slot);
    const held = Boolean(rules.until || rules.expect) && reason !== 'until' && reason !== 'expect';
    sealed.push({
      key: items[0].key,
      text: format.text(items),
      count: items.length,
      sum: centsOf(items) / 100,
      reason,
      atMs,
      held,
      first: items[0].id,
    });
    open.delete(slot);
  };
  const passTime = (nowMs) => {
    for (const [slot, { firstMs, latestMs }] of open) {
      const [byWindow, byIdle] = [firstMs + (rules.window ?? Infinity), latestMs + (rules.idle ?? Infinity)];
      if (Math.min(byWindow, byIdle) <= nowMs)
        seal(slot, byWindow <= byIdle ? 'window' : 'idle', Math.min(byWindow, byIdle));
    }
  };
  for (const { atMs, item, message, ends, flush } of events) {
    passTime(atMs);
    for (const [slot, batch] of open) {
      if (flush) seal(slot, 'flush', atMs);
      else if (ends && rules.message && batch.message === message) seal(slot, 'message', atMs);
    }
    if (!item || item.duplicate) continue;
    const slot = item.key + (rules.message ? message : '');
    const grown = open.has(slot) && [...open.get(slot).items, item];
    if (grown && Buffer.byteLength(format.text(grown)) > rules.bytes) seal(slot, 'bytes', atMs);
    else if (grown && format.fits?.(grown) === false) seal(slot, 'overflow', atMs);
    if (!open.has(slot)) open.set(slot, { items: [], firstMs: atMs, message });
    const { items } = Object.assign(open.get(slot), { latestMs: atMs });
    items.push(item);
    if (rules.until && item.last) seal(slot, 'until', atMs);
    else if (rules.expect && items.length >= Math.max(...items.map(({ of }) => of))) seal(slot, 'expect', atMs);
    else if (items.length === rules.count) seal(slot, 'count', atMs);
  }
  passTime(Number.MAX_VALUE);
  return sealed;
}

const rarely = (times) => fc.nat(times - 1).map((roll) => roll === times - 1);
const anyRules = fc.record({
  count: maybe(fc.integer({ min: 1, max: 12 })),
  bytes: maybe(fc.integer({ min: 140, max: 700 })),
  window: fc.integer({ min: 1, max: 60 }),
  idle: maybe(fc.integer({ min: 1, max: 20 })),
  message: rarely(3),
  set: fc.constantFrom(undefined, undefined, 'until', 'expect'),
});
const anyStep = fc.record({
  item: fc.record({
    key: fc.constantFrom('a', 'b', 'c'),
    text: fc.string({ unit: fc.constantFrom('x', 'é', '€', '😀'), maxLength: 6 }),
    amount: fc.integer({ min: -6000, max: 9999 }).map(decimal),
    last: rarely(5),
    of: fc.integer({ min: 1, max: 6 }),
    duplicate: rarely(8),
  }),
  endsMessage: rarely(6),
  /** Ends the bulk, and gives the time until the next. */
  gapMs: fc.option(fc.nat(15), { nil: undefined, freq: 2 }),
  flush: rarely(25),
});

test('any items, rules, bulks and times give the batches of the model', async () => {
  const reasons = new Set();
  const property = fc.asyncProperty(
    anyRules,
    fc.constantFrom(...Object.keys(FORMATS)),
    fc.array(anyStep, { minLength: 1, maxLength: 60, size: 'max' }),
    async ({ set, ...given }, name, steps) => {
      const rules = {
        ...given,
        until: set === 'until' ? 'last' : undefined,
        expect: set === 'expect' ? 'of' : undefined,
      };
      const batch = {
        ...rules,
        window: `${rules.window}ms`,
        idle: rules.idle && `${rules.idle}ms`,
        totals: { sum: 'amount' },
      };
      const bench = new Bench(await rulesOf({ key: 'key', batch, write: FORMATS[name].write }));
      const events = [];
      const placed = new Map();
      let [atMs, message, from, entries, items] = [1000, 0, 0, [], []];
      for (const [id, step] of steps.entries()) {
        const item = JSON.parse(JSON.stringify({ id, ...step.item }));
        const isLast = id === steps.length - 1;
        items.push(item);
        entries.push(...(await entriesOf(bench.rules, [ndjson([item])], { place: message })));
        events.push({ atMs, item, message });
        if (step.endsMessage || isLast) events.push({ atMs, ends: true, message: message++ });
        if (step.gapMs === undefined && !isLast) continue;

        bench.runClock(atMs);
        const skipped = new Set(items.flatMap(({ duplicate }, ordinal) => (duplicate ? ordinal : [])));
        const { batcher, bulk } = bench.plan(atMs, {
          entries,
          skipped,
          span: { from: { message: from, n: 0 }, to: { message, n: 0 } },
        });
        expect(expandSpans(bulk.manifest.spans).messages).toEqual(entries.map((entry) => entry.message));
        for (const [row, count, batchId, place] of batcher.placements) {
          if (!placed.has(batchId)) placed.set(batchId, []);
          for (let at = 0; at < count; at++) placed.get(batchId)[place + at] = items[bulk.manifest.ordinals[row + at]];
        }
        if (step.flush) {
          events.push({ atMs, flush: true });
          bench.plan(atMs, { flushMs: atMs });
        }
        [atMs, from, entries, items] = [atMs + (step.gapMs ?? 0), message, [], []];
      }
      bench.runClock(Infinity);

      const small = bench.sealed.flatMap(({ head }) => (head.pages === 0 ? head : []));
      expect(await bench.textsTogether(small)).toEqual(await Promise.all(small.map((head) => bench.textOf(head))));

      const made = [];
      for (const { head, incomplete } of bench.sealed) {
        const { key, count, reason, totals, sealedMs } = head;
        const text = await bench.textOf(head);
        expect(FORMATS[name].text(placed.get(head.id))).toBe(text);
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(rules.bytes ?? Infinity);
        made.push({
          key,
          text,
          count,
          sum: Number(totals.sum),
          reason,
          atMs: sealedMs,
          held: Boolean(incomplete),
          first: placed.get(head.id)[0].id,
        });
        reasons.add(reason);
      }
      const byKey = (batches) => batches.toSorted((a, b) => a.key.localeCompare(b.key));
      expect(byKey(made)).toEqual(byKey(model(rules, FORMATS[name], events)));
      expect(bench.open).toEqual([]);
      expect(placed.size).toBe(made.length);
    },
  );
  await fc.assert(property, { ...SEED, numRuns: 150 });
  expect([...reasons].sort()).toEqual([
    'bytes',
    'count',
    'expect',
    'flush',
    'idle',
    'message',
    'overflow',
    'until',
    'window',
  ]);
});

test('totals are exact where doubles are not', async () => {
  const bench = new Bench(await rulesOf({ batch: { count: 3, totals: { sum: 'v' } } }));
  bench.plan(0, { entries: await entriesOf(bench.rules, ['{"v":0.1}\n{"v":0.2}\n{"v":90071992547409930}\n']) });
  expect(bench.sealed[0].head.totals).toEqual({ sum: '90071992547409930.3' });
});

test.each([1, 32, 33, 65, 257, 258, 600])('a batch from %i bulks is read back whole', async (bulks) => {
  const bench = new Bench(await rulesOf({ batch: { count: bulks }, write: { format: 'json' } }));
  const items = Array.from({ length: bulks }, (_, id) => ({ id, text: 'é'.repeat(id === 20 ? 600_000 : id) }));
  for (const item of items) bench.plan(0, { entries: await entriesOf(bench.rules, [ndjson([item])]) });
  expect(await bench.textOf(bench.sealed[0].head)).toBe(JSON.stringify(items));
});

test('items under other settings start a batch of their own', async () => {
  const bench = new Bench(await rulesOf({ batch: { count: 5 } }));
  bench.plan(0, { entries: await entriesOf(bench.rules, ['1\n']) });
  bench.rules = await rulesOf({ batch: { count: 6 } });
  bench.plan(1, { entries: await entriesOf(bench.rules, ['2\n']), skipped: new Set([0]) });
  expect(bench.sealed).toEqual([]);
  bench.plan(2, { entries: await entriesOf(bench.rules, ['3\n']) });
  expect(bench.sealed.map(({ head }) => [head.reason, head.count])).toEqual([['settings', 1]]);
});

test('a request is cancelled or sealed, never both, and takes its bytes and totals with it', async () => {
  const rules = await rulesOf(
    { batch: { count: 4, window: '1h', totals: { sum: 'id' } } },
    { reply: { destination: 'd' } },
  );
  const anyRequests = fc.array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(anyRequests, async (cancellations) => {
    const bench = new Bench(rules);
    const [cancelled, withdrawn, batches] = [new Set(), [], []];
    let waiting = [];
    for (const [id, ids] of cancellations.entries()) {
      for (const other of ids) cancelled.add(other);
      waiting = [...waiting, id].filter((other) => !cancelled.has(other));
      if (waiting.length === 4) batches.push(waiting.splice(0));
      const entries = await entriesOf(rules, [ndjson([{ id }])], { place: id });
      const { batcher } = bench.plan(id, {
        entries,
        cancelled: new Set([...cancelled].map((other) => `r-m0000000000-${other}`)),
      });
      for (const { row } of batcher.cancelled)
        withdrawn.push(JSON.parse(await bench.blobReader.read(row.blob, row.offset, row.bytes)).id);
    }
    bench.runClock(Infinity);
    if (waiting.length > 0) batches.push(waiting);
    const made = await Promise.all(bench.sealed.map(async ({ head }) => [await bench.textOf(head), head.totals.sum]));
    expect(made).toEqual(
      batches.map((ids) => [ndjson(ids.map((id) => ({ id }))), String(ids.reduce((a, b) => a + b))]),
    );
    expect([...withdrawn, ...batches.flat()].sort((a, b) => a - b)).toEqual([...cancellations.keys()]);
  });
  await fc.assert(property, SEED);
});

test('no cancellation can make a total overflow', async () => {
  const destination = { key: 'key', batch: { window: '1h', totals: { sum: 'amount' } }, write: FORMATS.fixed.write };
  const bench = new Bench(await rulesOf(destination, { reply: { destination: 'd' } }));
  for (const [id, amount] of [90, -50, 50].entries()) {
    bench.plan(id, { entries: await entriesOf(bench.rules, [ndjson([{ id, key: 'a', amount }])], { place: id }) });
  }
  expect(bench.sealed.map(({ head }) => [head.reason, head.totals.sum])).toEqual([['overflow', '40']]);
});

test('a reply batch stays open past its window while the receiver has no room', async () => {
  const bench = new Bench(await rulesOf({ batch: { count: 4, window: '20ms' } }, { reply: { destination: 'd' } }));
  bench.plan(0, { entries: await entriesOf(bench.rules, ['1\n']) });
  bench.plan(50, { room: 0, entries: await entriesOf(bench.rules, ['2\n'], { place: 1 }) });
  bench.plan(60, { room: 1 });
  expect(bench.sealed.map(({ head }) => [head.reason, head.count, head.sealedMs])).toEqual([['window', 2, 60]]);
});

test.each([
  ['0 6 * * *', 'Europe/Berlin', '2027-03-27', ['27T05:00', '28T04:00', '29T04:00']],
  ['0 6 * * *', 'Europe/Berlin', '2027-10-30', ['30T04:00', '31T05:00', '01T05:00']],
  ['30 2 * * *', 'Europe/Berlin', '2027-03-27', ['27T01:30', '28T01:00', '29T00:30']],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-30', ['30T00:30', '31T00:30', '01T01:30']],
  ['30 2 * * *', 'America/New_York', '2027-03-13', ['13T07:30', '14T07:00', '15T06:30']],
  ['30 1 * * *', 'America/New_York', '2027-11-06', ['06T05:30', '07T05:30', '08T06:30']],
  ['30 2 * * *', undefined, '2027-03-27', ['27T02:30', '28T02:30', '29T02:30']],
])('the schedule %s in %s gives one batch a day from %s', async (schedule, timezone, day, times) => {
  const bench = new Bench(await rulesOf({ batch: { schedule, timezone } }));
  const entries = await entriesOf(bench.rules, ['1\n']);
  for (let minute = 0; minute < 3 * 1440; minute += 10) {
    const nowMs = Date.parse(day) + 60_000 * minute;
    bench.runClock(nowMs);
    bench.plan(nowMs, { entries });
  }
  expect(
    bench.sealed.map(({ head }) => `${new Date(head.sealedMs).toISOString().slice(8, 16)} ${head.reason}`),
  ).toEqual(times.map((time) => `${time} schedule`));
});

test.each([
  ['a few files go side by side', { folder: { path: 'out' } }, 16, Array(8).fill(2)],
  ['a flood of files goes in whole runs', { folder: { path: 'out' } }, 240, [100, 100, 40]],
  ['requests go side by side', { folder: undefined, http: { url: 'http://127.0.0.1/' } }, 240, Array(8).fill(30)],
])('with `order: none`, %s', async (_, target, count, runs) => {
  const bench = new Bench(await rulesOf({ order: 'none', ...target }));
  const items = Array.from({ length: count }, (_, id) => ({ id }));
  bench.plan(0, { entries: await entriesOf(bench.rules, [ndjson(items)]) });
  expect(bench.sealed.map(({ head }) => head.count)).toEqual(runs);
});
