import { setTimeout as sleep } from 'node:timers/promises';
import type { Queue } from 'bullmq';

const JOBS_AT_A_TIME = 16;
const TAKING_MS = 250;

/**
 * Empties a queue of format 1, and leaves its workers without room for another job.
 *
 * Such a worker goes on taking jobs after its process has stopped work, and keeps each for ever. So it is given empty
 * jobs until it takes no more, and those are then deleted under it. `onRound` is called about four times a second.
 */
export async function retireOldWorkers(queue: Queue, onRound: () => Promise<unknown>): Promise<void> {
  do {
    await queue.obliterate({ force: true });
    await queue.addBulk(Array.from({ length: JOBS_AT_A_TIME }, () => ({ name: 'migration', data: {} })));
    await Promise.all([sleep(TAKING_MS), onRound()]);
  } while ((await queue.getWaitingCount()) < JOBS_AT_A_TIME);
  await queue.obliterate({ force: true });
}
