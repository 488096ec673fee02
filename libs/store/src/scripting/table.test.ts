import fc from 'fast-check';
import { shortHash } from '#core';
import { seenKeys } from '../assigning/scripts';
import { apply, keepAll, pageOf, plan, purgeAll } from '../testing/batches';
import { post, split } from '../testing/intakes';
import { clear, command, dump, HOUR_MS, kindsOfKeys, routeKeys, run, stored } from '../testing/route';

const keysFrom = (first, count, length = 22) =>
  Array.from({ length: count }, (_, at) => shortHash(`${first + at}`, length));
const see = async (seen, seenUntilMs = Date.now() + HOUR_MS) => apply(await plan(await split(), { seen, seenUntilMs }));
const unsee = async (keys) =>
  apply(await plan(await split(), { dead: [pageOf(...keys.map((key) => ({ key, dedupe: key })))] }));

test('a table has exactly what was put in and not taken out, as it grows and shrinks', async () => {
  const all = keysFrom(0, 1000);
  const step = fc.record({ adds: fc.boolean(), first: fc.nat(600), count: fc.integer({ min: 1, max: 500 }) });
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
    await clear();
    const model = new Set();
    for (const { adds, first, count } of steps) {
      const keys = all.slice(first, first + count);
      await (adds ? see(keys) : unsee(keys));
      for (const key of keys) model[adds ? 'add' : 'delete'](key);
      expect(Object.keys((await run(seenKeys, { keys: all })).seen).sort()).toEqual([...model].sort());
      expect((await routeKeys.read('figures')).tables?.seen?.count ?? 0).toBe(model.size);
    }
  });
  await fc.assert(property, { seed: 15, numRuns: 8 });
});

test('sweeps take out what has expired, and leave no bucket behind', async () => {
  await see(keysFrom(0, 3000), 1);
  await purgeAll(keepAll);
  expect(await kindsOfKeys()).not.toContain('seen');
  expect((await stored('figures')).tables).toBeUndefined();
});

async function bytesEach(table, count) {
  const buckets = Object.keys(await dump()).filter((key) => key.startsWith(`${table}:`));
  const sizes = await Promise.all(
    buckets.map((key) => routeKeys.connection.command('memory', 'USAGE', [routeKeys.prefix + key, 'SAMPLES', 0])),
  );
  expect(new Set(await Promise.all(buckets.map((key) => command('hlen', key))))).not.toContain(0);
  return sizes.reduce((sum, bytes) => sum + bytes) / count;
}

test('a `dedupe` key takes under 48 bytes', async () => {
  for (let first = 0; first < 12_000; first += 3000) await see(keysFrom(first, 3000));
  expect(await bytesEach('seen', 12_000)).toBeLessThan(48);
});

test('an Idempotency-Key takes under 48 bytes', async () => {
  for (let first = 0; first < 12_000; first += 1000) {
    const keys = keysFrom(first, 1000, 14).map((key, at) => ({ at, first: at, key, digest: shortHash(key, 6) }));
    await post({ count: 1000, keys });
  }
  expect(await bytesEach('idempotency', 12_000)).toBeLessThan(48);
});
