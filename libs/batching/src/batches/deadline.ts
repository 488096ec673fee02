import type { BatchRules } from '../layout';
import type { OpenBatch } from './batch';
import { nextTickMs } from './schedule';

/** When the clock closes a batch whose latest item came at `nowMs`, and by which rule. */
export function deadlineOf(rules: BatchRules, openedMs: number, nowMs: number): OpenBatch['deadline'] {
  const windowMs = openedMs + (rules.windowMs ?? Infinity);
  const scheduleMs =
    rules.schedule === undefined ? Infinity : nextTickMs(rules.schedule, rules.timezone ?? 'UTC', openedMs);
  const atMs = Math.min(windowMs, scheduleMs, nowMs + (rules.idleMs ?? Infinity));
  if (atMs === Infinity) return undefined;
  return { atMs, reason: atMs === windowMs ? 'window' : atMs === scheduleMs ? 'schedule' : 'idle' };
}
