// A cell stores a date, a time or a postcode as a plain number. Only its format says what it is.
import { significantDigits, toDecimal } from '#core';

export type CellFormat =
  | { kind: 'number' | 'date' | 'datetime' | 'time' | 'duration' }
  /** `pattern` has a zero for each digit, as in `00000-0000`. */
  | { kind: 'digits'; pattern: string };

export const PLAIN: CellFormat = { kind: 'number' };

/** The formats that a workbook names by number alone, as ranges. Those from 27 to 36 and from 50 on are Asian. */
const BUILT_IN = [
  [14, 17, 'date'],
  [18, 21, 'time'],
  [22, 22, 'datetime'],
  [27, 31, 'date'],
  [32, 35, 'time'],
  [36, 36, 'date'],
  [45, 45, 'time'],
  [46, 46, 'duration'],
  [47, 47, 'time'],
  [50, 58, 'date'],
  [71, 74, 'date'],
  [75, 76, 'time'],
  [77, 77, 'datetime'],
  [78, 78, 'time'],
  [79, 79, 'duration'],
  [80, 80, 'time'],
  [81, 81, 'date'],
] as const;

const DAY_MS = 86_400_000;
const DAY_ZERO_MS = Date.UTC(1899, 11, 30);
const DAYS_TO_1904 = 1462;
const YEAR_10000_MS = Date.UTC(10_000, 0);
/** Excel counts 29 February 1900, which did not exist. */
const FALSE_LEAP_DAY = 60;
const LONGEST_CODE = 255;
const EXCEL_DIGITS = 15;

export function builtInFormat(id: number): CellFormat {
  return { kind: BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2] ?? 'number' };
}

/** By the code's first section, which is for positive numbers. */
export function formatOfCode(written: string): CellFormat {
  const code = written.slice(0, LONGEST_CODE);
  // Of literal text, only what may separate digits is kept. A point is kept as "·", unlike the decimal point.
  const [section = ''] = code
    .replace(/"[^"]*"|\\./g, (literal) => literal.replace(/[^-/ .]/g, '').replaceAll('.', '·'))
    .replace(/[_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]/gi, '')
    .split(';');
  if (/\[[hms]/i.test(section)) return { kind: 'duration' };
  const letters = section.replace(/general|standard|am\/pm/gi, '');
  const hasTime = /[hs]/i.test(letters);
  if (/[yd]|mmm/i.test(letters)) return { kind: hasTime ? 'datetime' : 'date' };
  if (hasTime) return { kind: 'time' };
  if (/m/i.test(letters)) return { kind: 'date' };
  const pattern = /^[-/ ·]*(0[-/ ·0#]*[0#])[-/ ·]*$/.exec(section)?.[1];
  return pattern ? { kind: 'digits', pattern: pattern.replaceAll('#', '0').replaceAll('·', '.') } : PLAIN;
}

/** A stored number as plain decimal text. Undefined if it is no number. */
export function numberText(stored: string): string | undefined {
  const exact = toDecimal(stored);
  if (exact === undefined || stored.length <= EXCEL_DIGITS) return exact;
  const double = Number(exact);
  // Excel gives so large a number an exponent. Other programs write all its digits, which a double could not hold.
  if (Math.abs(double) >= 10 ** EXCEL_DIGITS && !/e/i.test(stored)) return exact;
  // 0.1 + 0.2 is stored as 0.30000000000000004. Its zeros show that the last digit is an error of binary arithmetic.
  const rounded = Number(double.toPrecision(EXCEL_DIGITS));
  const isNoise = Math.abs(double) < 1e12 && significantDigits(rounded).digits.length <= EXCEL_DIGITS - 2;
  return toDecimal(isNoise ? rounded : double);
}

/** A result of `numberText` as what its format makes of it. Undefined where it stays a number. */
export function formattedText(number: string, format: CellFormat, is1904: boolean): string | undefined {
  if (format.kind === 'number') return undefined;
  if (format.kind === 'digits') return /^\d+$/.test(number) ? padded(number, format.pattern) : undefined;
  const { kind } = format;
  const ms = Math.round(Number(number) * DAY_MS);
  if (Math.abs(ms) > YEAR_10000_MS) return undefined;
  if (kind === 'duration' || (kind === 'time' && ms < DAY_MS)) return clock(ms);
  const days = Math.floor(ms / DAY_MS);
  const dayMs = DAY_ZERO_MS + (days + (is1904 ? DAYS_TO_1904 : Number(days < FALSE_LEAP_DAY))) * DAY_MS;
  if (days < (is1904 ? 0 : 1) || dayMs >= YEAR_10000_MS) return undefined;
  const date = days === FALSE_LEAP_DAY && !is1904 ? '1900-02-29' : isoDate(new Date(dayMs));
  return kind === 'date' && ms % DAY_MS === 0 ? date : `${date}T${clock(ms % DAY_MS)}`;
}

const twoDigits = (number: number) => (number < 10 ? `0${number}` : String(number));

/** `toISOString` takes several times as long. */
function isoDate(day: Date): string {
  return `${day.getUTCFullYear()}-${twoDigits(day.getUTCMonth() + 1)}-${twoDigits(day.getUTCDate())}`;
}

function padded(digits: string, pattern: string): string {
  let left = digits.length;
  let text = '';
  for (let at = pattern.length - 1; at >= 0; at--)
    text = (pattern[at] === '0' ? (digits[--left] ?? '0') : pattern.charAt(at)) + text;
  return digits.slice(0, Math.max(left, 0)) + text;
}

/** The hours go on past 24. */
function clock(ms: number): string {
  if (ms < 0) return `-${clock(-ms)}`;
  const time = [ms / 3_600_000, (ms / 60_000) % 60, (ms / 1000) % 60].map(Math.floor).map(twoDigits).join(':');
  return ms % 1000 === 0 ? time : `${time}.${String(ms % 1000).padStart(3, '0')}`;
}
