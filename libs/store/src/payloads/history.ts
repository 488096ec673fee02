import type { Config } from '#config';
import { letterKey, PAGE_LETTERS, readDeadPage } from '../assigning/dead-pages';
import { HISTORY_MS } from '../history/history';
import type { RouteStore } from '../route-store';
import { listOf } from '../scripting/script';
import * as scripts from './scripts';

/** A write to the spill that the store has not heard of after this long was cut short by a crash. */
const ORPHAN_AGE_MS = 3_600_000;

export interface Purged {
  /** There is more that is past its time. */
  more: boolean;
  /** By the route's shard. */
  usedBytes: number;
  residentBytes: number;
  /** What the route holds that neither gives way nor moves to the spill. */
  lastingBytes: number;
  /** Changes whenever the route assigns or seals. */
  version?: string;
  /** Of what is kept for replay in the store, of what is undelivered there, and of finished traces. */
  oldestPayloadMs?: number;
  oldestResidentMs?: number;
  oldestTraceMs?: number;
  /** When the next interchange becomes overdue. */
  answerDueMs?: number;
  /** Some of the blobs that are forgotten, and still lie in the spill. */
  trash: string[];
  now: number;
}

/** What a route keeps after it is needed, and what it keeps outside the store. Each call does a bounded piece of work. */
export class History {
  constructor(private readonly store: RouteStore) {}

  /** Forgets what is past `retention`, and whatever finished up to the times in `early`. */
  async purge(
    retention: Config['retention'],
    early: { payloadsUntilMs?: number; tracesUntilMs?: number } = {},
  ): Promise<Purged> {
    const input = {
      payloadMs: retention.payload,
      traceMs: retention.trace,
      eventsMs: HISTORY_MS,
      diskBytes: retention.disk,
      ...early,
    };
    const { routeKeys } = this.store;
    const [{ trash, mendedPages, interchanges, ...purged }, usedBytes] = await Promise.all([
      routeKeys.run(scripts.purge, input, { durable: true }),
      routeKeys.measureMemory(),
    ]);
    const pages = listOf(mendedPages).map(Number);
    await this.forgetLetters(pages);
    const answered = listOf(interchanges);
    await this.store.interchanges.forget(routeKeys, answered);
    return { ...purged, usedBytes, more: purged.more || pages.length + answered.length > 0, trash: listOf(trash) };
  }

  async emptyTrash(trash: string[]): Promise<void> {
    const { routeKeys, payloads } = this.store;
    if (trash.length === 0 || !payloads.spill) return;
    await payloads.spill.remove(trash.map((blob) => payloads.spillName(blob)));
    await routeKeys.command('srem', 'trash', trash);
  }

  /** Moves a few of the oldest payloads to the spill, from those that are undelivered or those kept for replay. */
  async spill(which: 'resident' | 'past:payloads', untilMs: number): Promise<void> {
    const { routeKeys, payloads } = this.store;
    const blobs = await routeKeys.command<string[]>('zrange', which, ['-inf', untilMs, 'BYSCORE', 'LIMIT', 0, 16]);
    await Promise.all(blobs.map((blob) => payloads.moveToSpill(blob)));
  }

  /** Leaves alone the blobs of any other store that has been given the same spill. */
  async sweepOrphans(): Promise<void> {
    const { routeKeys, payloads } = this.store;
    const mark = (await routeKeys.read<{ mark?: string }>('figures'))?.mark;
    if (!payloads.spill || !mark) return;
    for await (const { name, modifiedMs } of payloads.spill.list(payloads.folder)) {
      const blob = name.slice(payloads.folder.length + 1);
      const attempt: string = blob.split(/[~!]/)[1] ?? mark;
      if (Date.now() - modifiedMs < ORPHAN_AGE_MS || !attempt.startsWith(mark)) continue;
      const known = await routeKeys.command<number>('exists', `blob:${blob}`);
      if (!known) await payloads.spill.remove([name]);
    }
  }

  private async forgetLetters(numbers: number[]): Promise<void> {
    const { routeKeys } = this.store;
    const pages: { number: number; keys: string[] }[] = [];
    let count = 0;
    for (const number of numbers) {
      const letters = (await readDeadPage(routeKeys, number))?.letters ?? [];
      pages.push({ number, keys: letters.map(({ id }) => letterKey(id)) });
      if ((count += letters.length) < PAGE_LETTERS && number !== numbers.at(-1)) continue;
      await routeKeys.run(scripts.forgetLetters, { pages: pages.splice(0) });
      count = 0;
    }
  }
}
