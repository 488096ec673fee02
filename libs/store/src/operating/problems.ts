import { withReplaced, type Route } from '#config';
import { errorText, ROLES, type Log } from '#core';
import type { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import * as scripts from './scripts';

/** A problem ends when no process has vouched for it this long. That leaves a restarted one time to meet it again. */
const SILENCE_MS = 30_000;
/** A longer gap between two reviews means that the store was away, so that nobody could vouch. */
const LONGEST_GAP_MS = 10_000;

/** Something that keeps failing and is being retried. */
export interface Problem {
  /** Such as `source partner-a`. */
  subject: string;
  /** What was being done. */
  step: string;
  error: string;
  since: string;
}

function subjectsOf({ from, to }: Route): string[] {
  return [
    ...ROLES,
    ...from.map(({ name }) => `source ${name}`),
    ...withReplaced(to).map(({ name }) => `destination ${name}`),
  ];
}

/** Puts a route's standing failures in its status, and logs each when it starts, changes and ends. */
export class Problems {
  /** What this process last told the store: an error, or null for none. */
  private readonly told = new Map<string, string | null>();

  /** When this process first saw each of those that are not stored. */
  private readonly since = new Map<string, string>();

  /** The start and end of this process's unbroken run of reviews. */
  private reviewed?: { sinceMs: number; lastMs: number };

  constructor(
    private readonly routeKeys: RouteKeys,
    private readonly route: Route,
    private readonly log: Log,
  ) {}

  report(subject: string, step: string, cause: unknown): void {
    const [field, error] = [JSON.stringify([subject, step]), errorText(cause)];
    // Ids and temporary names differ from one try to the next.
    const gist = error.replace(/[\w-]*\d[\w-]{7,}/g, '');
    if (this.told.get(field) === gist) return;
    this.told.set(field, gist);
    this.log.warn(
      { route: this.routeKeys.route, subject, step },
      `${subject}: ${step} failed, and is retried: ${error}`,
    );
    const problem = { field, subject, step, error: error.toWellFormed(), since: new Date().toISOString() };
    this.routeKeys.run(scripts.setProblem, problem).catch(() => this.told.delete(field));
  }

  /**
   * Call it at each heartbeat. It vouches for this process's problems, and ends those of processes that have gone. The
   * first call also ends those of sources and destinations that are no longer configured.
   */
  async review(anyAreStored: boolean): Promise<void> {
    const [before, nowMs] = [this.reviewed, performance.now()];
    const sinceMs = before && nowMs - before.lastMs < LONGEST_GAP_MS ? before.sinceMs : nowMs;
    this.reviewed = { sinceMs, lastMs: nowMs };
    const own = [...this.told].flatMap(([field, error]) => (error === null ? [] : field));
    if (!anyAreStored && own.length === 0) return;
    const { ended } = await this.routeKeys.run(scripts.reviewProblems, {
      own,
      silenceMs: nowMs - sinceMs >= SILENCE_MS ? SILENCE_MS : undefined,
      subjects: before ? undefined : subjectsOf(this.route),
    });
    // The next failure is then reported again.
    for (const field of listOf(ended)) this.told.delete(field);
  }

  /** For a problem that is not stored, since it follows from the route's figures. Gives none without an `error`. */
  standing(subject: string, step: string, error: string | undefined): Problem[] {
    const field = JSON.stringify([subject, step]);
    const since = this.since.get(field) ?? new Date().toISOString();
    if (error) this.since.set(field, since);
    else this.since.delete(field);
    return error ? [{ subject, step, error, since }] : [];
  }

  /** Cheap enough to call after every success. With `certainly`, it also ends one that another process reported. */
  clear(subject: string, step: string, certainly = false): void {
    const field = JSON.stringify([subject, step]);
    const told = this.told.get(field);
    if (told === null && !certainly) return;
    this.told.set(field, null);
    if (told) this.log.info({ route: this.routeKeys.route, subject, step }, `${subject}: ${step} works again`);
    this.routeKeys.run(scripts.setProblem, { field, subject, step }).catch(() => this.told.delete(field));
  }
}
