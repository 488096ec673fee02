import { isCalendarDay, ItemError } from '#core';

/**
 * The parts of a date and time, under the letters of JSONata's pictures: year, month, day of the month, day of the
 * year, weekday from Monday as 1, hour of 24, hour of 12, half of the day from 0, minute, second and millisecond.
 * `Z` is the offset in minutes.
 */
export type Parts = Partial<Record<'Y' | 'M' | 'D' | 'd' | 'F' | 'H' | 'h' | 'P' | 'm' | 's' | 'f' | 'Z', number>>;

const DAY_MS = 86_400_000;

/** Minutes for text such as `+05:30`, `-0800`, `+1` or `Z`. NaN for an offset that does not exist. */
export function offsetMinutes(text: string): number {
  if (/^(?:Z|UTC|GMT)$/i.test(text)) return 0;
  const [, sign, hours, minutes = 0] = /^(?:GMT)?([+-]?)(\d\d?)(?:\D?([0-5]\d))?$/i.exec(text) ?? [];
  return Number(hours) < 24 ? (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes)) : NaN;
}

/** Digits past the third are dropped. */
export const millisOfFraction = (digits: string) => Number(digits.slice(0, 3).padEnd(3, '0'));

/** `Date.UTC` would take the years before 100 for those from 1900. */
const midnight = (year: number, month: number, day: number) => new Date(0).setUTCFullYear(year, month - 1, day);

function dayMillis({ Y = NaN, M = 1, D = 1, d }: Parts): number {
  if (!isCalendarDay(Y, M, D)) return NaN;
  if (d === undefined) return midnight(Y, M, D);
  const millis = midnight(Y, 1, d);
  return new Date(millis).getUTCFullYear() === Y ? millis : NaN;
}

function hourOfDay({ H, h, P }: Parts): number {
  const hour = H ?? h ?? 0;
  if (P === undefined) return hour;
  if (hour <= 12) return (hour % 12) + 12 * P;
  return H !== undefined && P === 1 ? H : NaN;
}

/** Fails for a date or time that does not exist, naming `text`. With no offset, the time is UTC. */
export function millisOf(parts: Parts, text: string): number {
  const refuse = (cause: string) => new ItemError(`${JSON.stringify(text)} ${cause}`);
  const { M, D, d, F, m = 0, s = 0, f = 0, Z = 0 } = parts;
  const day = dayMillis(parts);
  if (Number.isNaN(day) || (d !== undefined && D !== undefined && day !== midnight(parts.Y ?? NaN, M ?? 1, D))) {
    throw refuse('is not a day of the calendar');
  }
  if (F !== undefined && (D ?? d) !== undefined && new Date(day).getUTCDay() !== F % 7) {
    throw refuse('names the wrong day of the week');
  }
  const time = ((hourOfDay(parts) * 60 + m) * 60 + s) * 1000 + f;
  // ISO 8601 and SAP write the end of a day as 24:00:00.
  if (!(time <= DAY_MS && m < 60 && s < 60)) throw refuse('is not a time of day');
  if (Number.isNaN(Z)) throw refuse('has an offset from UTC that does not exist');
  return day + time - Z * 60_000;
}

const ISO = /^(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?)?(Z|[+-]\d\d:?\d\d)?$/;

/** Undefined for text of another form. */
export function isoParts(text: string): Parts | undefined {
  const [, Y, M = 1, D = 1, H = 0, m = 0, s = 0, fraction = '', zone] = ISO.exec(text) ?? [];
  if (Y === undefined) return undefined;
  const Z = zone === undefined ? 0 : offsetMinutes(zone);
  return { Y: +Y, M: +M, D: +D, H: +H, m: +m, s: +s, f: millisOfFraction(fraction), Z };
}
