import type { Queue } from 'bullmq';
import type { RouteStore } from '../route-store';
import { jobData } from './job-data';
import { BEHIND, HELD, type DescribedJob } from './jobs';
import type { QueueName } from './queues';

const STATES = ['completed', 'failed', 'waiting-children', 'delayed', 'waiting', 'active'] as const;
const IDS_AT_A_TIME = 5000;
const JOBS_AT_A_TIME = 200;
/** Allows for a difference between the clocks of the store and of the worker that delayed a job. */
const OVERDUE_MS = 1000;

type State = (typeof STATES)[number];

/** By the store's clock. */
interface Moment {
  atMs: number;
  isOutage: boolean;
}

async function statesOfJobs(queue: Queue): Promise<Map<string, State>> {
  const states = new Map<string, State>();
  const counts = await queue.getJobCounts(...STATES);
  for (const state of STATES.filter((state) => counts[state])) {
    for (let first = 0, more = true; more; first += IDS_AT_A_TIME) {
      const ids = await queue.getRanges([state], first, first + IDS_AT_A_TIME - 1);
      for (const id of ids) states.set(id, state);
      more = ids.length === IDS_AT_A_TIME;
    }
  }
  return states;
}

/** Whether a job would never get to the state that its work has. In an outage, work that is due is delayed too. */
function isAstray(state: State | undefined, { score, waitMs }: Partial<DescribedJob>, isOutage: boolean): boolean {
  if (state === 'active') return false;
  if (score === undefined) return state !== undefined && state !== 'completed';
  if (state === 'waiting') return false;
  if (state === 'waiting-children') return score !== BEHIND;
  if (state === 'failed') return score !== HELD;
  return state !== 'delayed' || score < 0 || (!isOutage && (waitMs ?? -Infinity) < -OVERDUE_MS);
}

/**
 * Compares a queue with the work that the store lists for it. It adds the jobs that a crash left out or someone removed,
 * and moves those that were not told of a change. Both go on changing meanwhile, so each find is read again.
 */
export async function checkQueue({ routeKeys, jobs }: RouteStore, name: QueueName, now: Moment): Promise<void> {
  const states = await statesOfJobs(jobs.queue(name));
  const scores = new Map<string, number>();
  for await (const page of routeKeys.scan('zscan', `jobs:${name}`))
    for (const [id, score] of page) scores.set(id, Number(score));

  const suspects = [...new Set([...scores.keys(), ...states.keys()])].filter((id) => {
    const score = scores.get(id);
    return isAstray(states.get(id), { score, waitMs: (score ?? 0) - now.atMs }, now.isOutage);
  });
  // Ids sort by age.
  suspects.sort();
  for (let at = 0; at < suspects.length; at += JOBS_AT_A_TIME) {
    const described = await jobs.describe(name, suspects.slice(at, at + JOBS_AT_A_TIME));
    const astray = described.filter((job) => isAstray(states.get(job.id), job, now.isOutage));
    // A job that was not seen may only have been on its way from one list to another, and must then stay where it is.
    await jobs.place(astray.map((job) => (states.has(job.id) ? job : { ...job, isNew: true })));
  }
}

/** An intake of HTTP messages grows after its job is added. */
export async function recountIntakes({ jobs, route }: RouteStore, ids: string[]): Promise<void> {
  for (const { id, work } of await jobs.describe('split', ids)) {
    const job = work && (await jobs.queue('split').getJob(id));
    // The job may be finished and removed by now.
    if (work) await job?.updateData(jobData(route.name, 'split', id, work)).catch(() => undefined);
  }
}
