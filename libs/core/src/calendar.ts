const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** A year of two digits lies from 1969 to 2068, as in POSIX. */
export function fullYear(digits: string): number {
  const year = Number(digits);
  return digits.length !== 2 ? year : year + (year < 69 ? 2000 : 1900);
}

/** From 1 to 12 for an English name or a start that only one name has, in any letter case. Otherwise 0. */
export function monthNamed(start: string): number {
  const lowerCase = start.toLowerCase();
  const fits = (name: string) => name.startsWith(lowerCase);
  const first = MONTHS.findIndex(fits);
  return first === MONTHS.findLastIndex(fits) ? first + 1 : 0;
}

/** In the years 1 to 9999 of the Gregorian calendar. */
export function isCalendarDay(year: number, month: number, day: number): boolean {
  const leapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  return year >= 1 && year <= 9999 && day >= 1 && day <= (DAYS_IN_MONTH[month - 1] ?? 0) + leapDay;
}
