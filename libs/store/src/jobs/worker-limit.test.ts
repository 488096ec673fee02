import { steadyNow } from '#core';
import { until } from '../../../../testing/until';
import { WorkerLimit } from './worker-limit';

function workers(...idleSinceMs) {
  return idleSinceMs.map((idleSinceMs) => ({
    idleSinceMs,
    isOpen: false,
    open() {
      this.isOpen = true;
    },
    async close() {
      this.isOpen = false;
    },
  }));
}

const opened = (worker) => until('the worker to open', () => worker.isOpen);

test('only a worker with work replaces another, and then the one that has been idle for longest', async () => {
  const limit = new WorkerLimit(3);
  const all = workers(Infinity, steadyNow() - 500, steadyNow() - 900, Infinity, Infinity);
  all.forEach((worker, at) => limit.admit(worker, at === 4));
  await opened(all[4]);
  expect(all.map(({ isOpen }) => isOpen)).toEqual([true, true, false, false, true]);
});

test('workers whose jobs never end make way after their turn, the oldest first', async () => {
  const limit = new WorkerLimit(2);
  const all = workers(Infinity, Infinity, Infinity);
  const startMs = steadyNow();
  for (const worker of all) limit.admit(worker, true);
  await opened(all[2]);
  expect(steadyNow() - startMs).toBeGreaterThanOrEqual(2000);
  expect(all.map(({ isOpen }) => isOpen)).toEqual([false, true, true]);
});

test('a worker that its owner closes leaves its room to the next, and is not opened if it was waiting', async () => {
  const limit = new WorkerLimit(1);
  const [first, gone, next] = workers(Infinity, Infinity, Infinity);
  for (const worker of [first, gone, next]) limit.admit(worker, true);
  limit.forget(gone);
  limit.forget(first);
  await opened(next);
  expect([first.isOpen, gone.isOpen]).toEqual([true, false]);
});

test('work that has begun gets three places in four, and new work the fourth', async () => {
  const limit = new WorkerLimit(1);
  const order = [];
  const all = [...'-nnnbbbbbb'].map((kind) => ({
    ...workers(-Infinity)[0],
    beginsWork: kind === 'n',
    open: () => order.push(kind),
  }));
  for (const worker of all) limit.admit(worker, true);
  await until('every turn', () => order.length === all.length);
  expect(order.join('')).toBe('-nbbbnbbbn');
  expect(limit.isCrowded).toBe(false);
});

test('a turn does not end while the event loop has given the worker no time', async () => {
  const limit = new WorkerLimit(1);
  const all = workers(Infinity, Infinity);
  for (const worker of all) limit.admit(worker, true);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
  const resumedMs = steadyNow();
  await opened(all[1]);
  expect(steadyNow() - resumedMs).toBeGreaterThan(500);
});
