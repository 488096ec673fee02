import fc from 'fast-check';
import { ItemError } from '#core';
import { compileExpression } from '../index';

const find = async (source, input = {}) => compileExpression(source).find(input, {});
const call = (picture) => `$toMillis(text${picture === undefined ? '' : `, "${picture}"`})`;
const PACKED = '[Y0001][M01][D01]';

describe.each([
  ['compiled', (source) => source],
  ['interpreted', (source) => `(0; ${source})`],
])('%s', (_, form) => {
  test.each([
    ['20240229', PACKED, '2024-02-29'],
    ['20270131', '[Y][M][D]', '2027-01-31'],
    ['00010101', PACKED, '0001-01-01'],
    ['270131', '[Y01][M01][D01]', '2027-01-31'],
    ['1/31/69', '[M]/[D]/[Y]', '1969-01-31'],
    ['31.1.68', '[D01].[M01].[Y,2-2]', '2068-01-31'],
    ['1042027', '[D1][M01][Y0001]', '2027-04-01'],
    ['2024366', '[Y0001][d001]', '2024-12-31'],
    ['2027-04', '[Y]-[M]', '2027-04-01'],
    ['03-APR-27', '[D01]-[MN,3-3]-[Y01]', '2027-04-03'],
    ['Saturday, 3rd April 2027', '[FNn], [D1o] [MNn] [Y]', '2027-04-03'],
    ['[2027] 4 3', '[[[Y]]] [M] [D]', '2027-04-03'],
    ['20270403 930', `${PACKED} [H][m]`, '2027-04-03T09:30Z'],
    ['20270403240000', `${PACKED}[H01][m01][s01]`, '2027-04-04'],
    ['4/3/2027 12:05 AM', '[M]/[D]/[Y] [h]:[m] [P]', '2027-04-03T00:05Z'],
    ['4/3/2027 01:05 pm', '[M]/[D]/[Y] [H01]:[m] [P]', '2027-04-03T13:05Z'],
    ['20270403 10:00:00.5-00:30', `${PACKED} [H]:[m]:[s].[f][Z]`, '2027-04-03T10:30:00.500Z'],
    ['2027-04-03T10:00:00.123456+0530', undefined, '2027-04-03T04:30:00.123Z'],
    ['2027-04', undefined, '2027-04-01'],
  ])('%s by %s is %s', async (text, picture, iso) => {
    expect(await find(form(call(picture)), { text })).toBe(Date.parse(iso));
  });

  test.each([
    ['20270231', PACKED, 'is not a day of the calendar'],
    ['00000000', PACKED, 'is not a day of the calendar'],
    ['20271301', PACKED, 'is not a day of the calendar'],
    ['20270100', PACKED, 'is not a day of the calendar'],
    ['21000229', PACKED, 'is not a day of the calendar'],
    ['2027366', '[Y0001][d001]', 'is not a day of the calendar'],
    ['2027000', '[Y0001][d001]', 'is not a day of the calendar'],
    ['Monday 3 April 2027', '[FNn] [D] [MNn] [Y]', 'names the wrong day of the week'],
    ['20270131 25:00', `${PACKED} [H]:[m]`, 'is not a time of day'],
    ['20270131 24:01', `${PACKED} [H]:[m]`, 'is not a time of day'],
    ['20270131 10:60', `${PACKED} [H]:[m]`, 'is not a time of day'],
    ['20270131 13:00 pm', `${PACKED} [h]:[m] [P]`, 'is not a time of day'],
    ['20270131 10:00+25:00', `${PACKED} [H]:[m][Z]`, 'has an offset from UTC that does not exist'],
    ['20270131x', PACKED, 'does not match'],
    ['202701011', PACKED, 'does not match'],
    ['2027011', PACKED, 'does not match'],
    ['27-01-31', '[Y0001]-[M01]-[D01]', 'does not match'],
    ['3 Smarch 2027', '[D] [MNn] [Y]', 'does not match'],
    ['2027-02-31', undefined, 'is not a day of the calendar'],
    ['2027-13-01', undefined, 'is not a day of the calendar'],
    ['0000-00-00', undefined, 'is not a day of the calendar'],
    ['2027-01-31T25:00:00Z', undefined, 'is not a time of day'],
    ['2027-01-31 and so on', undefined, 'is not an ISO 8601 timestamp'],
  ])('%s by %s %s', async (text, picture, cause) => {
    const error = await find(form(`{"day": $fromMillis(${call(picture)})}`), { text }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ItemError);
    expect(error.message).toContain(`"${text}" ${cause}`);
  });

  test.each([
    ['$toMillis(text, "[Y]-[M]-[D]") ?? $toMillis(text, "[D].[M].[Y]")', 86_400_000],
    ['$toMillis(text, "[Y]") ?? $toMillis(text, "[D]") ?? 0', 0],
    ['$fromMillis($toMillis(text, "[Y]")) ?? null', null],
    ['(text ~> $toMillis("[Y]")) ?: 1', 1],
    ['$exists($toMillis(text, "[Y]"))', false],
    ['$toMillis(" ", "[Y]")', undefined],
    ['$toMillis("10:30", "[H]:[m]") % 86400000', 37_800_000],
    ['$fromMillis(0, "[H01]:[m01] [Z]", "+05:30")', '05:30 +05:30'],
    ['$fromMillis(0, "[H01]:[m01] [Z]", "-08")', '16:00 -08:00'],
    ['$fromMillis(0, "[H01]:[m01] [Z]", "-0030")', '23:30 -00:30'],
    ['$fromMillis(1000 / 3)', '1970-01-01T00:00:00.333Z'],
    ['$now("[Z]", "+05:30")', '+05:30'],
  ])('%s is %p', async (source, expected) => {
    expect(await find(form(source), { text: '2.1.1970' })).toBe(expected);
  });

  test.each([
    ['$toMillis("31.2.2027", "[D].[M].[Y]") ?? null', /"31.2.2027" is not a day/],
    ['$toMillis("x", "[Y]") ?? $toMillis("x", "[D]")', /"x" does not match/],
    ['$toMillis("x", "[Y]") > 0 ? "late" : "early"', /"x" does not match/],
    ['$toMillis("2027-01-31", "[Y]-[m]-[D]")', /\[M\] is the month/],
    ['$toMillis("12:30", "[h]:[m]")', /\[h\] needs \[P\]/],
    ['$fromMillis(1800000000000000, "[Y0001]")', /1800000000000000 milliseconds .* years 1 to 9999/],
    ['$fromMillis(0, "[H]", "Europe/Berlin")', /"Europe\/Berlin" is not an offset/],
    ['$now("[H]", "+2500")', /"\+2500" is not an offset/],
  ])('%s fails', (source, message) => expect(find(form(source))).rejects.toThrow(message));
});

test('reads what JSONata writes, in every kind of picture', () => {
  const date = fc.constantFrom(
    PACKED,
    '[Y0001][d001]',
    '[D]/[M]/[Y]',
    '[F] [D1o] [MNn] [Y]',
    '[FN,2-2] [D01][MN,3-3][Y,4]',
    '[Dwo] of [Mn], [Yw]',
    '[DW] [MNn] [YWw]',
    '[Da].[Mi].[YI]',
  );
  const time = fc.constantFrom(
    'T[H01][m01][s01][f001][Z0001]',
    ' [h]:[m]:[s].[f001] [P] [z]',
    ' [H]h[m]m[s],[f][Z01:01t]',
  );
  const millis = fc.integer({ min: Date.parse('1000-01-02'), max: Date.parse('9999-12-30') });
  const { value } = compileExpression('$toMillis($fromMillis(millis, picture, zone), picture)');
  fc.assert(
    fc.property(millis, date, time, fc.constantFrom('0000', '+0530', '-0800'), (millis, date, time, zone) => {
      expect(value({ millis, picture: date + time, zone }, {})).toBe(millis);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('takes exactly the days that exist', async () => {
  const { value } = compileExpression(call(PACKED));
  const taken = [];
  for (let day = 20_230_000; day < 20_250_000; day += day % 10_000 === 1399 ? 8601 : 1) {
    try {
      taken.push(value({ text: String(day) }, {}));
    } catch (error) {
      expect(error.message).toContain('is not a day of the calendar');
    }
  }
  expect(taken).toEqual(Array.from({ length: 365 + 366 }, (_, at) => Date.UTC(2023, 0, 1 + at)));
});
