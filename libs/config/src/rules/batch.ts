import { fault, warning, type Problem, type SettingPath } from '#settings';
import type { BatchConfig } from '../config';
import { cronProblems } from './cron';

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
  yield* cronProblems('schedule', schedule, timezone, at);
}
