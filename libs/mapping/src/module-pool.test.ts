import { modulePool } from './module-pool';

afterEach(() => modulePool.clear());

const nextTurn = () => new Promise((resolve) => setTimeout(resolve));

test('starts no further process while this one is too busy to hear of finished tasks', async () => {
  const busyTask = async (process) => {
    await nextTurn();
    for (const untilMs = performance.now() + 150; performance.now() < untilMs;);
    return process;
  };
  const used = await Promise.all(Array.from({ length: 5 }, () => modulePool.use(busyTask)));
  expect(new Set(used).size).toBe(1);
});

test('starts another process for work that waits behind a slow task', async () => {
  let finish;
  const slow = modulePool.use((process) => new Promise((resolve) => (finish = () => resolve(process))));
  const other = await modulePool.use(async (process) => process);
  finish();
  expect(await slow).not.toBe(other);
});
