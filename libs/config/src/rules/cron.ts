import type * as croner from 'croner';
import { fault, timeZoneProblems, type Problem, type SettingPath } from '#settings';

function scheduleProblem(schedule: string): string | undefined {
  const { Cron } = require('croner') as typeof croner;
  const form = "Write minute, hour, day, month and weekday, such as '0 18 * * MON-FRI'.";
  // Croner takes text with a colon for one date and time.
  if (schedule.includes(':')) return `is not a cron time. ${form}`;
  try {
    return new Cron(schedule, { utcOffset: 0 }).nextRun() ? undefined : 'names a time that never comes.';
  } catch {
    return `is not a cron time. ${form}`;
  }
}

/** For a cron time under the name `setting`, and the `timezone` beside it. */
export function* cronProblems(
  setting: 'schedule' | 'by',
  schedule: string | undefined,
  timezone: string | undefined,
  at: SettingPath,
): Iterable<Problem> {
  const wrongSchedule = schedule && scheduleProblem(schedule);
  if (wrongSchedule) yield fault([...at, setting], wrongSchedule);
  if (timezone && !schedule) yield fault([...at, 'timezone'], `applies only to ${setting}. Set that, or remove this.`);
  yield* timeZoneProblems(timezone, at);
}
