import { fullYear, isCalendarDay, ItemError, monthNamed, UsageError } from '#core';
import { checkWeekday, partsOfSpelling, ZONE, type Parts } from './date-spellings';

const ISO = new RegExp(
  '^(?<year>\\d{4})(?<mark>[-/]?)(?<month>\\d\\d)\\k<mark>(?<day>\\d\\d)' +
    `(?:[T ](?<hour>\\d\\d):?(?<minute>\\d\\d)(?::?(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)? ?${ZONE}?)?$`,
);

const NUMBERED: Parts = { M: 'month', d: 'day', D: 'day', H: 'hour', h: 'hour', m: 'minute', s: 'second' };

/** `packed` says that no separator tells where a number ends. Elsewhere it may have lost its leading zero. */
function patternOf(token: string, packed: boolean): string {
  if (/^(?:yy|yyyy)$/i.test(token)) return `(?<year>\\d{${token.length}})`;
  if (token === 'MMM' || token === 'MMMM') return '(?<monthName>[a-z]{3,9})';
  if (token === 'a') return '(?<half>[ap]m)';
  if (token.startsWith('S')) return '(?<fraction>\\d+)';
  if (/^[XZ]/.test(token)) return ZONE;
  const part = NUMBERED[token.charAt(0)];
  if (part && token.length <= 2) return `(?<${part}>\\d{${packed ? 2 : '1,2'}})`;
  if (/^[a-z]/i.test(token) && token !== 'T') {
    throw new UsageError(
      `format has "${token}". Use yyyy, yy, MM, MMM, dd, HH, hh, a, mm, ss, SSS and XXX, and put other letters in single quotes`,
    );
  }
  return token.replace(/^'|'$/g, '').replace(/[^\w]/g, '\\$&');
}

function compileFormat(format: string): RegExp {
  const tokens: string[] = format.match(/'[^']*'|([a-zA-Z])\1*|./gs) ?? [];
  const isNumber = (token = '') => /^(?:[yYdDHhmsS]+|MM?)$/.test(token);
  const pattern = tokens
    .map((token, at) => patternOf(token, isNumber(tokens[at - 1]) || isNumber(tokens[at + 1])))
    .join('');
  const times = (part: string) => pattern.split(`(?<${part}`).length - 1;
  if (times('year') !== 1 || times('month') !== 1 || times('day') !== 1 || times('minute') > times('hour')) {
    throw new UsageError(
      'format needs one year, one month and one day, as in dd/MM/yyyy. MM is the month and mm the minute',
    );
  }
  if (tokens.some((token) => token.startsWith('h')) !== tokens.includes('a')) {
    throw new UsageError('format needs HH for a 24-hour clock, or hh together with a for AM and PM');
  }
  return new RegExp(`^${pattern}$`, 'i');
}

const twoDigits = (number: number) => (number < 10 ? `0${number}` : String(number));

function isoDate({ year = '', month, monthName, day }: Parts): string | null {
  const y = fullYear(year);
  const m = monthName ? monthNamed(monthName) : Number(month);
  const d = Number(day);
  // SAP and the AS/400 write zeros for no date.
  if (m === 0 && d === 0 && Number(year) === 0) return null;
  if (!isCalendarDay(y, m, d)) throw new ItemError('is not a day of the calendar. Check format');
  return `${year.length === 4 ? year : y}-${twoDigits(m)}-${twoDigits(d)}`;
}

function isoTime({ hour, minute = '0', second = '0', fraction, half, zone = '' }: Parts): string {
  const [h, m, s] = [Number(hour), Number(minute), Number(second)];
  if (h > (half ? 12 : 23) || m > 59 || s > 59) throw new ItemError('is not a time of day');
  const hours = half ? (h % 12) + (/^p/i.test(half) ? 12 : 0) : h;
  const offset =
    zone.length > 1 ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : zone.toUpperCase();
  return `T${[hours, m, s].map(twoDigits).join(':')}${fraction ? `.${fraction}` : ''}${offset}`;
}

/**
 * Gives ISO 8601 text. A time keeps the offset that it was written with, and gains none. With `hasDateCells`, `format`
 * is for the dates that were typed as text, and the others come as ISO 8601.
 */
export function dateParser(format: string | undefined, hasDateCells: boolean): (text: string) => string | null {
  const pattern = format === undefined ? ISO : compileFormat(format);
  return (text) => {
    let parts: Parts | undefined = (hasDateCells && text[4] === '-' ? ISO.exec(text) : null)?.groups;
    parts ??= pattern.exec(text)?.groups;
    if (!parts && format !== undefined) throw new ItemError(`does not match the format ${format}`);
    parts ??= partsOfSpelling(text);
    const date = isoDate(parts);
    if (date !== null && parts['weekday']) checkWeekday(parts['weekday'], date);
    return date === null || parts['hour'] === undefined ? date : date + isoTime(parts);
  };
}
