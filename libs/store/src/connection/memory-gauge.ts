import { MiB } from '#core';
import { readInfo, type Info } from './checks';
import type { Link } from './link';

const FRESH_MS = 100;
const FRESH_BYTES = MiB;
/**
 * A server with a replica fills a buffer of its latest writes, which nothing that Millrace removes makes smaller. One of the
 * default size is not counted, since it would leave a small `store.memory` full for ever.
 */
const USUAL_REPLICATION_BACKLOG_BYTES = 10 * MiB;

/** How much memory a server uses. Scripts are told, since managed servers refuse them INFO. */
export class MemoryGauge {
  private latest = { usedBytes: 0, sentBytes: 0, atMs: -Infinity };
  private measuring?: Promise<unknown>;

  constructor(private readonly link: Link) {}

  /** The latest reading, plus all that this process has sent since. It asks for a new one if that is old. */
  get usedBytes(): number {
    const { usedBytes, sentBytes, atMs } = this.latest;
    const sinceBytes = this.link.sentBytes - sentBytes;
    if (sinceBytes > FRESH_BYTES || performance.now() > atMs + FRESH_MS) this.measure().catch(() => undefined);
    return usedBytes + sinceBytes;
  }

  /** Callers share a reading that is on its way. */
  measure(): Promise<number> {
    this.measuring ??= this.info().finally(() => (this.measuring = undefined));
    return this.measuring.then(() => this.latest.usedBytes);
  }

  /** Reads INFO's section on memory, with these others. */
  async info(...sections: string[]): Promise<Info> {
    const { sentBytes } = this.link;
    const info = await readInfo(this.link, 'memory', ...sections);
    const backlogBytes = Math.min(Number(info.mem_replication_backlog ?? 0), USUAL_REPLICATION_BACKLOG_BYTES);
    this.latest = { usedBytes: Number(info.used_memory ?? 0) - backlogBytes, sentBytes, atMs: performance.now() };
    return info;
  }
}
