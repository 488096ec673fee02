import { WATCH_MS } from '#connectors';
import { GrowthWatch } from './growth-watch';

/** Files of one byte each, of which `sizes` names those that have grown. */
function watching(most?) {
  const [sizes, examined, removed] = [new Map(), [], []];
  const find = async ({ path, at }) => (examined.push(at), { path, at, sizeBytes: sizes.get(at ?? path) ?? 1 });
  const watch = new GrowthWatch({ find }, true, most);
  const add = (intake, paths, { agoMs = 0, ...more } = {}) => {
    const files = paths.map((path) => ({
      path,
      at: more.kept ? undefined : `done/${path}`,
      sizeBytes: 1,
      checksum: 'c',
    }));
    watch.add(
      { intake, files, follows: [], done: true, ...more },
      Date.now() - agoMs,
      async () => void removed.push(intake),
    );
  };
  const grown = async (thorough = true) => (await watch.grown(thorough)).map(({ path }) => path);
  return { watch, sizes, examined, removed, add, grown };
}

const OVER = { agoMs: WATCH_MS + 1000 };

afterEach(() => jest.restoreAllMocks());

test('a grown file is given until another intake has taken it over', async () => {
  const { watch, sizes, add, grown } = watching();
  add('1', ['a', 'b']);
  sizes.set('done/a', 2);
  const [file] = await watch.grown(true);
  expect(file).toMatchObject({ path: 'a', at: 'done/a', earlier: { intake: '1', sizeBytes: 1 } });
  expect([await grown(false), watch.isDue(file)]).toEqual([['a'], true]);
  add('2', [], { done: undefined, follows: [['1', 'a']] });
  expect([await grown(), watch.isDue(file)]).toEqual([[], false]);
});

test('a watch ends after an hour, but not before growth that no poller has seen is taken', async () => {
  const { sizes, removed, add, grown } = watching();
  add('1', ['a', 'b'], OVER);
  add('2', ['c'], OVER);
  add('3', ['kept'], { ...OVER, kept: true });
  add('4', ['a'], { ...OVER, follows: [['1', 'a']] });
  add('5', ['d']);
  sizes.set('done/b', 2).set('kept', 2);
  expect([await grown(false), removed]).toEqual([['b'], ['2']]);
  add('6', ['b'], { follows: [['1', 'b']], sizeBytes: 2 });
  add('7', ['kept'], { kept: true });
  await grown(false);
  expect(removed).toEqual(['2', '1', '3', '4']);
});

test('beyond its limit, the oldest watches end early', async () => {
  const { removed, add, grown } = watching(4);
  for (const intake of '123') add(intake, [`${intake}a`, `${intake}b`]);
  await grown();
  expect(removed).toEqual(['1']);
});

test('among 100,000 files a look examines 2,000: the newest each time, and all in their turn', async () => {
  const { examined, add, grown } = watching();
  let nowMs = Date.now();
  jest.spyOn(Date, 'now').mockImplementation(() => nowMs);
  for (let n = 0; n < 100_000; n++) add(String(n), [`f${n}`]);
  await grown(false);
  for (let look = 0; look < 90; look++) {
    const before = examined.length;
    nowMs += 1000;
    await grown(false);
    expect(examined.length - before).toBeLessThanOrEqual(2000);
    expect(examined.lastIndexOf('done/f99999')).toBeGreaterThanOrEqual(before);
  }
  expect(new Set(examined).size).toBe(100_000);
});
