import type * as Croner from 'croner';

const ticks = new Map<string, { afterMs: number; nextMs: number }>();

/** The first time after `afterMs` at which a cron schedule fires. */
export function nextTickMs(schedule: string, timezone: string, afterMs: number): number {
  const name = `${timezone} ${schedule}`;
  const known = ticks.get(name);
  if (known && known.afterMs <= afterMs && afterMs < known.nextMs) return known.nextMs;
  const { Cron } = require('croner') as typeof Croner;
  const nextMs = new Cron(schedule, { timezone }).nextRun(new Date(afterMs))?.getTime() ?? Infinity;
  ticks.set(name, { afterMs, nextMs });
  return nextMs;
}
