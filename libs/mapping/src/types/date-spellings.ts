// The ways of writing a date that can be read without a format.
import { ItemError } from '#core';

export type Parts = Partial<Record<string, string>>;

export const ZONE = '(?<zone>Z|[+-](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?)';

const SET_FORMAT = 'Set format, such as dd/MM/yyyy or MM/dd/yyyy';
const YEAR = '(?<year>\\d{4})';
const DAY = '(?<day>\\d\\d?)(?:st|nd|rd|th|er)?';
const NAME = '(?<name>\\p{L}{3,10})';
const GAP = '(?: de |[.,]? |[-./])';
const WEEKDAY = '(?:(?<weekday>(?:sun|mon|tue|wed|thu|fri|sat)[a-z]{0,6})\\.?,? )?';
const TIME =
  '(?:(?:T|,? | at )(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?' +
  `(?: ?(?<half>[ap]m))?(?: ?(?<utc>UTC|GMT))?(?: ?${ZONE})?)?`;

const SPELLINGS = [
  // Wherever dates are written with points, the day comes before the month.
  `(?<day>\\d\\d?)\\. ?(?<month>\\d\\d?)\\. ?${YEAR}\\.?`,
  `(?<left>\\d\\d?)(?<mark>[-/ ])(?<right>\\d\\d?)\\k<mark>${YEAR}`,
  `${YEAR}(?<mark>[-/]|\\. ?)(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)\\.?`,
  `${YEAR}[年년] ?(?<month>\\d\\d?)[月월] ?(?<day>\\d\\d?)[日일]`,
  `${DAY}${GAP}?${NAME}\\.?${GAP}?${YEAR}`,
  `${NAME}${GAP}${DAY}(?:${GAP}|,)${YEAR}`,
  `${YEAR}${GAP}${NAME}${GAP}${DAY}`,
].map((date) => new RegExp(`^${WEEKDAY}${date}${TIME}$`, 'iu'));

/** In English, German, French, Spanish, Italian, Portuguese and Dutch. */
const MONTH_NAMES = [
  'january januar jänner janvier enero gennaio janeiro januari',
  'february februar février fevrier febrero febbraio fevereiro februari',
  'march märz maerz mrz mars marzo março maart mrt',
  'april avril abril aprile',
  'may mai mayo maggio maio mei',
  'june juni juin junio giugno junho',
  'july juli juillet julio luglio julho',
  'august août aout agosto augustus',
  'september septembre septiembre settembre setembro',
  'october oktober octobre octubre ottobre outubro',
  'november novembre noviembre novembro',
  'december dezember décembre decembre diciembre dicembre dezembro',
].map((names) => ` ${names}`);
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

function monthOf(name: string): string {
  const fits = (names: string) => names.includes(` ${name.toLowerCase()}`);
  const month = MONTH_NAMES.findIndex(fits);
  if (month < 0 || month !== MONTH_NAMES.findLastIndex(fits))
    throw new ItemError(`is not a date: "${name}" is not the name of one month`);
  return String(month + 1);
}

function dayAndMonth(left: string, right: string): Parts {
  const [a, b] = [Number(left), Number(right)];
  if (a !== b && a <= 12 && b <= 12)
    throw new ItemError(`is ambiguous without the order of day and month. ${SET_FORMAT}`);
  return a > 12 ? { day: left, month: right } : { day: right, month: left };
}

/** The parts of a date that can mean only one day. Fails for any other text. */
export function partsOfSpelling(written: string): Parts {
  const text = written.normalize('NFKC').replace(/\s+/g, ' ');
  for (const spelling of SPELLINGS) {
    const parts: Parts | undefined = spelling.exec(text)?.groups;
    if (!parts) continue;
    const { name, left, right, utc } = parts;
    if (name) parts['month'] = monthOf(name);
    if (left && right) Object.assign(parts, dayAndMonth(left, right));
    if (utc) parts['zone'] ??= 'Z';
    return parts;
  }
  if (/^\d\d?(?:\W\d\d?\W|\W?\p{L}{3,}\W?)\d\d(?!\d)/u.test(text))
    throw new ItemError('is ambiguous without a year of four digits. Set format, such as dd.MM.yy or dd-MMM-yy');
  throw new ItemError(`is not an ISO 8601 date, nor another usual spelling of a date. ${SET_FORMAT}`);
}

export function checkWeekday(weekday: string, isoDate: string): void {
  if (!WEEKDAYS[new Date(isoDate).getUTCDay()]?.startsWith(weekday.toLowerCase()))
    throw new ItemError('has a weekday that does not go with its date');
}
