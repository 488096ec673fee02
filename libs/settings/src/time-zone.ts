import { fault, type Problem, type SettingPath } from './problem';
import { didYouMean } from './suggest';

function isTimeZone(timeZone: string): boolean {
  try {
    return timeZone === 'UTC' || Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** For the `timezone` among the settings at `at`. */
export function* timeZoneProblems(timezone: string | undefined, at: SettingPath): Iterable<Problem> {
  if (!timezone || isTimeZone(timezone)) return;
  const hint = didYouMean(timezone, Intl.supportedValuesOf('timeZone'));
  yield fault([...at, 'timezone'], `is not a time zone's name, such as Europe/Berlin or UTC.${hint}`);
}
