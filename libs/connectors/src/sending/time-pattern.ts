// The patterns of `{time:...}` in a file's name. Their letters are those of Unicode's date patterns, as in Java.

const DAY_MS = 86_400_000;
/** Text in quotes, or a run of one letter. */
const TOKEN = /'[^']*'|([A-Za-z])\1*/g;

const digits = (value: number, width: number) => String(value).padStart(width, '0');

/** Each takes a date whose UTC fields show the local time. */
const FIELDS = new Map<string, (date: Date) => string>([
  ['yyyy', (date) => digits(date.getUTCFullYear(), 4)],
  ['yy', (date) => digits(date.getUTCFullYear() % 100, 2)],
  ['MM', (date) => digits(date.getUTCMonth() + 1, 2)],
  ['MMM', (date) => date.toUTCString().slice(8, 11)],
  ['dd', (date) => digits(date.getUTCDate(), 2)],
  ['DDD', (date) => digits(Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0, 0)) / DAY_MS), 3)],
  ['HH', (date) => digits(date.getUTCHours(), 2)],
  ['mm', (date) => digits(date.getUTCMinutes(), 2)],
  ['ss', (date) => digits(date.getUTCSeconds(), 2)],
  ['SSS', (date) => digits(date.getUTCMilliseconds(), 3)],
  ['T', () => 'T'],
]);

const clocks = new Map<string, Intl.DateTimeFormat>();

function localDate(timeMs: number, timeZone: string | undefined): Date {
  if (timeZone === undefined) return new Date(timeMs);
  const clock = clocks.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  clocks.set(timeZone, clock);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(clock.format(timeMs)) ?? [];
  return new Date(timeMs + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000);
}

export function formatTime(pattern: string, timeMs: number, timeZone?: string): string {
  const date = localDate(timeMs, timeZone);
  return pattern.replace(TOKEN, (token) => FIELDS.get(token)?.(date) ?? token.slice(1, -1));
}

/** Says what is wrong with a pattern, if anything. */
export function timePatternFault(pattern: string): string | undefined {
  if (pattern.replace(TOKEN, '').includes("'")) return "a ' lacks its partner.";
  const fields = pattern.match(TOKEN)?.filter((token) => token !== 'T' && !token.startsWith("'")) ?? [];
  const unknown = fields.find((field) => !FIELDS.has(field));
  if (unknown || fields.length === 0) {
    const cause = unknown ? `${unknown} is no part of a time` : 'it has no part of a time';
    return `${cause}. Use yyyy, yy, MM, MMM, dd, DDD, HH, mm, ss and SSS, and put other letters in 'quotes'.`;
  }
  const hasMonthForMinute = fields.includes('HH') && !fields.includes('mm') && fields.join(' ').includes('HH MM');
  const hasMinuteForMonth = /(?:yy|dd) mm/.test(fields.join(' '));
  return hasMonthForMinute || hasMinuteForMonth ? 'MM is the month, and mm the minute.' : undefined;
}
