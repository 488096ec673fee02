import { setImmediate as nextTurn } from 'node:timers/promises';
import { Semaphore } from './overlap';

test('a gate keeps to its places, and lets no small task pass a large one that waits', async () => {
  const semaphore = new Semaphore(4);
  const started = [];
  let [used, mostUsed] = [0, 0];
  const task = (places, index) =>
    semaphore.pass(async () => {
      started.push(index);
      mostUsed = Math.max(mostUsed, (used += places));
      await nextTurn();
      used -= places;
    }, places);
  await Promise.all([3, 4, 1, 1, 2, 4].map(task));
  expect([started, mostUsed]).toEqual([[0, 1, 2, 3, 4, 5], 4]);
});
