import { Claim } from '#store';
import { group, interchange, set } from '../../../testing/interchanges';
import { routeInProcess } from '../../../testing/route-in-process';

const GROUPS = 8300;
const groups = Array.from({ length: GROUPS }, (_, at) => group(at + 1, [set('0001')]));

afterEach(() => jest.restoreAllMocks());

test.each([
  ['is read', undefined, { items: GROUPS, dead: 0 }],
  ['is dead', '', { items: 0, dead: 1 }],
])('a splitter that stops among the acknowledgements of a message that %s stores each once', async (_, iea, counts) => {
  const route = await routeInProcess({
    read: { format: 'x12', acknowledge: { to: 'acks' } },
    to: { acks: { folder: { path: 'acks' } }, out: { folder: { path: 'out' } } },
  });
  const { put } = Claim.prototype;
  const stored = [];
  let failures = 0;
  jest.spyOn(Claim.prototype, 'put').mockImplementation(async function (progress) {
    const manifest = progress?.bulk?.manifest;
    if (manifest?.from.acknowledged && failures++ === 0) {
      await this.latestPut;
      throw new Error('the splitter has stopped');
    }
    if (progress?.discard) stored.splice(stored.length - (this.ordinal - this.committed));
    if (manifest) stored.push(manifest);
    return put.call(this, progress);
  });
  await route.push(interchange(7, groups, { iea }));
  for (let attempt = 0; attempt < 2; attempt++) await route.split();

  expect(failures).toBeGreaterThan(1);
  expect(await route.jobs('split')).toEqual([]);
  const numbers = stored.flatMap(({ acknowledgements = [] }) => acknowledgements.map(([, number]) => number));
  expect(numbers).toEqual(groups.map((_, at) => at + 1));
  const sum = (figure) => stored.reduce((total, manifest) => total + figure(manifest), 0);
  expect({ items: sum(({ newItems }) => newItems), dead: sum(({ dead }) => dead.length) }).toEqual(counts);
});
