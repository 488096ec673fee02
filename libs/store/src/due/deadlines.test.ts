import { advance } from './deadlines';

const WEEKDAYS = { by: '0 6 * * MON-FRI', minItems: 1 };
const ms = (time) => Date.parse(`2027-${time}Z`);
const text = (atMs) => atMs && new Date(atMs).toISOString().slice(5, 16);

/** A route that is first looked at at `start`. 4 January 2027 is a Monday. */
function route(due, start, arrivals = {}) {
  const counts = { messages: 0, items: 0, isCounting: false, latestMs: undefined, ...arrivals };
  const watch = { sinceMs: ms(start), pollMs: 10_000 };
  let state;
  const it = {
    /** Gives since when it is late. */
    at(time, change = {}) {
      state = advance(due, state, { ...Object.assign(counts, change), nowMs: ms(time) }, watch);
      return text(state.lateSinceMs);
    },
    file: (time, items = 1, isCounting = false) =>
      it.at(time, { messages: counts.messages + 1, items: counts.items + items, latestMs: ms(time), isCounting }),
    restart: (time) => ((watch.sinceMs = ms(time)), it.at(time)),
    set: (settings) => (due = settings),
    deadline: () => text(state.deadlineMs),
  };
  it.at(start);
  return it;
}

test('a file is owed by each cron time, and not at the weekend', () => {
  const payroll = route(WEEKDAYS, '01-07T12:00');
  payroll.file('01-08T05:00');
  expect(['01-08T06:00', '01-09T06:00', '01-11T05:59'].map((time) => payroll.at(time))).toEqual(
    Array(3).fill(undefined),
  );
  expect(payroll.at('01-11T06:00')).toBe('01-11T06:00');
  expect(payroll.at('01-12T06:00')).toBe('01-11T06:00');
});

test("a late file, however long it takes to split, is not also the next day's", () => {
  const payroll = route(WEEKDAYS, '01-04T01:00');
  payroll.at('01-04T06:00');
  expect(payroll.file('01-04T07:00', 1000, true)).toBeUndefined();
  payroll.at('01-04T07:20', { items: 1_000_000, isCounting: false });
  payroll.file('01-05T05:00', 0);
  expect(payroll.at('01-05T06:00')).toBe('01-05T06:00');
});

test("after a day without one, the next day's file counts for its own day", () => {
  const payroll = route(WEEKDAYS, '01-04T01:00');
  payroll.at('01-04T06:00');
  expect([payroll.file('01-05T05:00'), payroll.at('01-05T06:00')]).toEqual([undefined, undefined]);
  expect(payroll.at('01-06T06:00')).toBe('01-06T06:00');
});

test('too few items can be made up, but not over several days; with minItems 0 an empty file will do', () => {
  const [madeUp, short] = [0, 1].map(() => route({ ...WEEKDAYS, minItems: 100 }, '01-04T01:00'));
  for (const one of [madeUp, short])
    expect([one.file('01-04T05:00', 60), one.at('01-04T06:00')]).toEqual([undefined, '01-04T06:00']);
  expect(madeUp.file('01-04T06:30', 40)).toBeUndefined();
  short.at('01-05T06:00');
  expect(short.file('01-06T05:00', 60)).toBe('01-04T06:00');

  const any = route({ ...WEEKDAYS, minItems: 0 }, '01-04T01:00');
  any.file('01-04T05:00', 0);
  expect([any.at('01-04T06:00'), any.at('01-05T06:00')]).toEqual([undefined, '01-05T06:00']);
});

test('a file that came in time is given five minutes to be split', () => {
  const [quick, stuck] = [0, 1].map(() => route(WEEKDAYS, '01-04T01:00'));
  for (const one of [quick, stuck])
    expect([one.file('01-04T05:59', 0, true), one.at('01-04T06:04')]).toEqual([undefined, undefined]);
  expect(quick.at('01-04T06:05', { items: 9, isCounting: false })).toBeUndefined();
  expect(quick.deadline()).toBe('01-05T06:00');
  expect(stuck.at('01-04T06:05')).toBe('01-04T06:00');
});

test('deadlines that pass in a downtime are judged once the mailboxes have been polled', () => {
  const [came, missing] = [0, 1].map(() => route(WEEKDAYS, '01-04T01:00'));
  for (const one of [came, missing])
    expect([one.file('01-04T05:00'), one.restart('01-06T07:00')]).toEqual([undefined, undefined]);
  expect([came.file('01-06T07:00:04'), came.at('01-06T07:01'), came.at('01-07T06:00')]).toEqual([
    undefined,
    undefined,
    '01-07T06:00',
  ]);
  expect(missing.at('01-06T07:00:10')).toBe('01-05T06:00');
});

test('a new rule owes nothing for the past, and counts the message that has come', () => {
  const earlier = { messages: 7, items: 70 };
  expect(route(WEEKDAYS, '01-04T06:01').deadline()).toBe('01-05T06:00');
  expect(route(WEEKDAYS, '01-05T05:50', { ...earlier, latestMs: ms('01-05T05:00') }).at('01-05T06:00')).toBeUndefined();
  expect(route(WEEKDAYS, '01-05T05:50', { ...earlier, latestMs: ms('01-04T05:00') }).at('01-05T06:00')).toBe(
    '01-05T06:00',
  );

  const changed = route(WEEKDAYS, '01-04T01:00');
  changed.at('01-04T06:00');
  changed.set({ by: '0 9 * * *', minItems: 1 });
  expect([changed.at('01-04T07:00'), changed.deadline()]).toEqual(['01-04T06:00', '01-04T09:00']);
});

test.each([
  ['0 6 * * *', '03-26T12:00', ['03-27T05:00', '03-28T04:00', '03-29T04:00']],
  ['30 2 * * *', '03-26T12:00', ['03-27T01:30', '03-28T01:00', '03-29T00:30']],
  ['30 2 * * *', '10-29T12:00', ['10-30T00:30', '10-31T00:30', '11-01T01:30']],
])('%s in Berlin from %s is due once a day as the clocks change', (by, start, expected) => {
  const payroll = route({ by, timezone: 'Europe/Berlin', minItems: 1 }, start);
  for (const deadline of expected) {
    expect(payroll.deadline()).toBe(deadline);
    payroll.file(text(ms(deadline) - 60_000));
    expect(payroll.at(deadline)).toBeUndefined();
  }
});

test('every runs from the last message with items, also through a downtime', () => {
  const feed = route({ every: 15 * 60_000, minItems: 1 }, '01-04T01:00');
  feed.file('01-04T01:10');
  feed.file('01-04T01:20', 0);
  expect([feed.at('01-04T01:24'), feed.at('01-04T01:25')]).toEqual([undefined, '01-04T01:25']);
  expect(feed.file('01-04T02:00')).toBeUndefined();
  feed.restart('01-04T03:00');
  expect(feed.at('01-04T03:01')).toBe('01-04T02:15');
});
