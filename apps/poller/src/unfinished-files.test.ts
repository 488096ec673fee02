import { PAUSE_MS, UnfinishedFiles } from './unfinished-files';

const NOW = 1_000_000;
const file = (modifiedMs, version = 'v1') => ({ path: 'a', modifiedMs, version });
const pausesOf = (settings = {}) => new UnfinishedFiles({ kind: 'folder', settle: 2000, ...settings });
const sortAt = (unfinished, nowMs, one, clockAheadMs = 0) => {
  jest.spyOn(Date, 'now').mockReturnValue(nowMs);
  return unfinished.sort([one], [one], clockAheadMs);
};

afterEach(() => jest.restoreAllMocks());

test.each([
  ['written just now', NOW - 3000, 0, NOW - 3000 + PAUSE_MS],
  ['written long ago', NOW - PAUSE_MS, 0, undefined],
  ['dated by a clock that is behind', NOW - 603_000, -600_000, NOW - 3000 + PAUSE_MS],
  ['dated in the future', NOW + 600_000, 0, NOW - 2000 + PAUSE_MS],
])('until when the writer of a file may go on that was %s', (_, modifiedMs, clockAheadMs, quietAtMs) => {
  expect(sortAt(pausesOf(), NOW, file(modifiedMs), clockAheadMs).due[0].quietAtMs).toBe(quietAtMs);
});

test.each([{ settle: 0 }, { marker: '.done' }, { kind: 's3' }])('with %j no pause is expected', (settings) => {
  expect(sortAt(pausesOf(settings), NOW, file(NOW)).due).toEqual([file(NOW)]);
});

test('a file is held back until it changes, or the longest pause is over', () => {
  const unfinished = pausesOf();
  const held = sortAt(unfinished, NOW, file(NOW + 600_000)).due;
  unfinished.holdBack(held);
  expect(sortAt(unfinished, NOW + 1000, file(NOW + 600_000))).toEqual({ due: [], waitMs: PAUSE_MS - 3000 });
  expect(sortAt(unfinished, NOW + PAUSE_MS, file(NOW + 600_000)).due).toEqual([file(NOW + 600_000)]);
  unfinished.holdBack(held);
  expect(sortAt(unfinished, NOW + 1000, file(NOW, 'v2')).due).toHaveLength(1);
});
