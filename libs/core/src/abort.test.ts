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

test('passes the result on', async () => {
  expect(await untilAborted(Promise.resolve(7), new AbortController().signal, stopped)).toBe(7);
});

test('calls those who still listen, even as they stop listening', () => {
  const controller = new AbortController();
  const called = [];
  const stops = [0, 1, 2, 3].map((n) => onAbort(controller.signal, () => (called.push(n), stops[n]())));
  stops[1]();
  controller.abort();
  expect(called).toEqual([0, 2, 3]);
});
