import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { usePlace } from './testing/places';
import { openSpill } from '.';

describe.each(['folder', 's3'])('a spill of kind %s', (kind) => {
  const here = usePlace(kind);
  const large = randomBytes(9_000_000);
  let spill;
  beforeEach(async () => void (spill = here.closeLater(await openSpill(here.settings))));

  async function namesIn(folder) {
    const names = [];
    for await (const { name, modifiedMs } of spill.list(folder)) {
      expect(Math.abs(Date.now() - modifiedMs)).toBeLessThan(60_000);
      names.push(name);
    }
    return names.sort();
  }

  test('gives back any range, and fails for one that it does not hold', async () => {
    await spill.put(
      'r/a',
      (async function* () {
        yield large.subarray(0, 10);
        yield large.subarray(10);
      })(),
    );
    for (const [offset, size] of [
      [0, large.length],
      [8_388_600, 100],
      [5, 0],
      [large.length - 1, 1],
    ]) {
      expect((await buffer(spill.read('r/a', offset, size))).equals(large.subarray(offset, offset + size))).toBe(true);
    }
    await expect(buffer(spill.read('r/a', large.length - 1, 2))).rejects.toThrow('expected');
    await expect(buffer(spill.read('r/b', 0, 1))).rejects.toThrow('r/b');
  });

  test('lists what is directly in a folder, and removes it', async () => {
    for (const name of ['r/a', 'r/a', 'r/b', 'r/deep/c', 'rr/d']) await spill.put(name, Buffer.from(name));
    expect(await namesIn('r')).toEqual(['r/a', 'r/b']);
    await spill.remove(['r/a', 'r/absent']);
    expect([await namesIn('r'), await namesIn('absent')]).toEqual([['r/b'], []]);
  });

  test('a write that fails leaves nothing', async () => {
    async function* content() {
      yield large;
      expect(await here.names()).not.toContain('r/a');
      throw new Error('cut');
    }
    await expect(spill.put('r/a', content())).rejects.toThrow('cut');
    expect(await namesIn('r')).toEqual([]);
  });
});
