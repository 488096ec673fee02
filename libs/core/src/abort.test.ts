import { onAbort, untilAborted } from './abort';

const stopped = () => new Error('stopped');
const never = new Promise(() => {});

test('gives up on an abort, also one that came before', async () => {
  const controller = new AbortController();
  const waiting = untilAborted(never, controller.signal, stopped);
  controller.abort();
  await expect(waiting).rejects.toThrow('stopped');
  await expect(untilAborted(never, controller.signal, stopped)).rejects.toThrow('stopped');
});

test('passes the result on, and leaves no listener', async () => {
  const { signal } = new AbortController();
  expect(await untilAborted(Promise.resolve(7), signal, stopped)).toBe(7);
  await new Promise(setImmediate);
  expect(onAbort(signal).size).toBe(0);
});
