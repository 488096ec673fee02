import { RouteKeys } from '../scripting/route-keys';
import { routeKeys } from '../testing/route';
import { listEvents } from './list-events';

let installations = 0;

/** Makes a stream for each list of times, and gives the streams. An event's `n` is its place in the list of all, from 0. */
async function streamsOf(...times) {
  const prefix = `list-${++installations}`;
  const streams = times.map((_, at) => new RouteKeys(routeKeys.connection, prefix, `route-${at}`));
  const add = (keys, atMs, n) => keys.command('xadd', 'events', [`${atMs}-*`, 'event', JSON.stringify({ n })]);
  let n = 0;
  await Promise.all(streams.flatMap((keys, at) => times[at].map((atMs) => add(keys, atMs, n++))));
  return streams;
}

async function pagesOf(streams, query) {
  const pages = [];
  do pages.push(await listEvents(streams, { wanted: () => true, ...query, next: pages.at(-1)?.next }));
  while (pages.at(-1).next);
  return pages.map(({ entries }) => entries);
}

const timesOf = (count, timeOf) => Array.from({ length: count }, (_, at) => timeOf(at));

test.each([1, 7, 100])(
  'pages of %i give each event once, newest first, also where many share a time',
  async (limit) => {
    const times = [timesOf(40, (at) => 100 + (at >> 2)), [], timesOf(30, (at) => 90 + at), [105, 105], [1], [500]];
    const pages = await pagesOf(await streamsOf(...times), { limit });
    const all = pages.flat();
    expect(all.map(({ atMs }) => atMs)).toEqual(times.flat().sort((one, other) => other - one));
    expect(new Set(all.map(({ n }) => n)).size).toBe(74);
    expect(pages).toHaveLength(Math.ceil(74 / limit));
  },
);

test('a range has its start and not its end', async () => {
  const pages = await pagesOf(await streamsOf([9, 10, 10, 19, 20], [15, 20]), { limit: 2, fromMs: 10, toMs: 20 });
  expect(pages.flat().map(({ atMs }) => atMs)).toEqual([19, 15, 10, 10]);
});

test('a page reads a bounded number of events, and the next goes on from there', async () => {
  const streams = await streamsOf(...timesOf(3, (stream) => timesOf(5000, (at) => 1 + at * (stream + 1))));
  const pages = await pagesOf(streams, { limit: 100, wanted: ({ n }) => n % 1000 === 0 });
  expect(pages.length).toBeGreaterThan(1);
  const expected = [1, 2, 3].flatMap((factor) => timesOf(5, (at) => 1 + 1000 * at * factor));
  expect(pages.flat().map(({ atMs }) => atMs)).toEqual(expected.sort((one, other) => other - one));
});
