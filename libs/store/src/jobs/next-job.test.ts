import { LONGEST_WAIT_MS, NextJob } from './next-job';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function workersThatWait(next, count) {
  const ended = [];
  for (let at = 0; at < count; at++) void next.added().then(() => ended.push(at));
  await jest.advanceTimersByTimeAsync(0);
  return ended;
}

test('each job that is added ends the wait of one worker, and the others give up soon', async () => {
  const next = new NextJob();
  next.noteAdded('a');
  next.noteStarted('a');
  const ended = await workersThatWait(next, 2);
  expect(ended).toEqual([]);
  next.noteAdded('b');
  await jest.advanceTimersByTimeAsync(0);
  expect(ended).toEqual([0]);
  await jest.advanceTimersByTimeAsync(LONGEST_WAIT_MS);
  expect(ended).toEqual([0, 1]);
});

test.each([
  ['a later job has not started', ['a', 'b'], ['a']],
  ['a job of another process has started', ['a'], ['a', 'other']],
])('no worker waits once %s', async (_, added, started) => {
  const next = new NextJob();
  added.forEach((id) => next.noteAdded(id));
  started.forEach((id) => next.noteStarted(id));
  expect(await workersThatWait(next, 1)).toEqual([0]);
});
