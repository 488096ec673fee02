import type * as croner from 'croner';
import { didYouMean, fault, warning, type Problem, type SettingPath } from '#settings';
import type { BatchConfig } from '../config';

function isTimeZone(timeZone: string): boolean {
  try {
    return timeZone === 'UTC' || Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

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

export function* batchProblems(batch: BatchConfig, at: SettingPath): Iterable<Problem> {
  const { count, bytes, window, idle, schedule, timezone, message, until, expect } = batch;
  if (idle && ![count, bytes, window, schedule, message, until, expect].some(Boolean)) {
    yield fault(
      [...at, 'idle'],
      'needs another rule beside it, or steady traffic would never close the batch. Add window or count.',
    );
  }
  if (idle && window && idle >= window) {
    yield warning(
      [...at, 'idle'],
      'has no effect, because window closes the batch first. Make it shorter than window.',
    );
  }
  const wrongSchedule = schedule && scheduleProblem(schedule);
  if (wrongSchedule) yield fault([...at, 'schedule'], wrongSchedule);
  if (timezone && !schedule)
    yield fault([...at, 'timezone'], 'applies only to schedule. Add a schedule, or remove it.');
  if (timezone && !isTimeZone(timezone)) {
    const hint = didYouMean(timezone, Intl.supportedValuesOf('timeZone'));
    yield fault([...at, 'timezone'], `is not a time zone's name, such as Europe/Berlin or UTC.${hint}`);
  }
}
