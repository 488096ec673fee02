import { randomBytes } from 'node:crypto';
import { whole } from '#core';
import { Payloads } from '../payloads/payloads';
import { seal } from '../testing/batches';
import { routeKeys, stored } from '../testing/route';
import { KeptOutput } from './kept-output';

const CHUNK_BYTES = 2_000_000;

async function* differing() {
  for (let left = 5; left > 0; left--) yield randomBytes(CHUNK_BYTES);
  yield Buffer.alloc(0);
}

/** `attempt` stands for a worker that loads the delivery. */
async function delivery() {
  const [{ id, blob }] = await seal({});
  const payloads = new Payloads(routeKeys, undefined, 'orders', () => ({ usedBytes: 0, memoryBytes: 1e9 }));
  const attempt = (make = differing) => new KeptOutput({ routeKeys, payloads }, { delivery: id, owner: blob }, make);
  return { payloads, attempt, isKept: async () => !!(await stored(`outputs:${blob}`)) };
}

test('bytes that are kept while they are sent are stored before the last is given, and then repeated', async () => {
  const { attempt, isKept } = await delivery();
  const first = await attempt().whileSending();
  const [chunks, kept] = [[], []];
  for await (const chunk of first.body()) {
    chunks.push(chunk);
    kept.push(await isKept());
  }
  expect(kept).toEqual([...Array(9).fill(false), true]);
  const later = [await attempt().whileSending(), await attempt().beforeSending()];
  expect(later.map(({ sizeBytes }) => sizeBytes)).toEqual([5 * CHUNK_BYTES, 5 * CHUNK_BYTES]);
  for (const { body } of [first, ...later]) expect((await whole(body())).equals(Buffer.concat(chunks))).toBe(true);
});

test('of two workers that began, only the first can end its body', async () => {
  const { attempt } = await delivery();
  const [first, second] = [await attempt().whileSending(), await attempt().whileSending()];
  const sent = await whole(first.body());
  await expect(whole(second.body())).rejects.toThrow('another worker');
  expect((await whole(second.body())).equals(sent)).toBe(true);
});

test('nothing is kept of a body that is left or fails, and a failure to keep it fails the body', async () => {
  const { payloads, attempt, isKept } = await delivery();
  const { body } = await attempt().whileSending();
  const left = body();
  await left.next();
  await left.return();
  async function* failing() {
    yield* differing();
    throw new Error('unreadable');
  }
  await expect(whole((await attempt(failing).whileSending()).body())).rejects.toThrow('unreadable');
  jest.spyOn(payloads, 'upload').mockRejectedValueOnce(new Error('no room'));
  await expect(whole(body())).rejects.toThrow('no room');
  expect(await isKept()).toBe(false);
  expect((await whole(body())).length).toBe(5 * CHUNK_BYTES);
});
