import type { TimeRange } from '../history/history';
import { cursorParts, type Page, type Paging } from '../operating/route-admin';
import type { RouteKeys } from '../scripting/route-keys';
import { parseEvent, type RouteEvent, type StreamEntry } from './events';

/** A page ends early once this many events have been read for it. */
const MOST_READ = 4000;

/** A place in the order of all events: by time, then by the place within that millisecond, then by stream. */
interface Position {
  atMs: number;
  sequence: number;
  stream: string;
}

/** `stream` is the name of its route, or of the installation's keys. */
export type ListedEvent = RouteEvent & Position;

export interface EventQuery extends TimeRange, Paging {
  signal?: AbortSignal;
  wanted(event: ListedEvent): boolean;
}

function newestFirst(one: Position, other: Position): number {
  const byStream = Number(other.stream > one.stream) - Number(other.stream < one.stream);
  return other.atMs - one.atMs || other.sequence - one.sequence || byStream;
}

/** Reads one stream from its newest event backwards. */
class StreamReader {
  /** The oldest event read so far. Absent before the first read, and once the range is read to its start. */
  reached?: Position;

  constructor(
    private readonly keys: RouteKeys,
    private readonly query: EventQuery,
    private readonly after?: Position,
  ) {}

  async read(count: number): Promise<ListedEvent[]> {
    const range = [this.upperBound(), this.query.fromMs ?? '-', 'COUNT', count];
    const entries = await this.keys.command<StreamEntry[]>('xrevrange', 'events', range, { signal: this.query.signal });
    const events = entries.map((entry) => {
      // Its id gives its time too, so that the order and the range agree with the times that are shown.
      const [atMs = 0, sequence = 0] = entry[0].split('-').map(Number);
      return Object.assign(parseEvent(entry), { atMs, sequence, stream: this.keys.route });
    });
    this.reached = events[count - 1];
    return events;
  }

  private upperBound(): string {
    const { toMs } = this.query;
    const last = this.reached ?? this.after;
    if (last) return `${this.keys.route < last.stream ? '' : '('}${last.atMs}-${last.sequence}`;
    return toMs === undefined ? '+' : String(Math.max(0, toMs - 1));
  }
}

function cursorOf({ atMs, sequence, stream }: Position): string {
  return `${atMs}-${sequence}-${stream}`;
}

function positionOf(next?: string): Position | undefined {
  const [atMs, sequence, stream] = cursorParts(next, /^([1-9]\d{0,14})-(\d{1,9})-(.+)$/);
  return stream === undefined ? undefined : { atMs: Number(atMs), sequence: Number(sequence), stream };
}

/**
 * The events of several streams as one list, newest first. It reads a few of each, and then more of only those streams
 * that may have further events for this page.
 */
export async function listEvents(streams: RouteKeys[], query: EventQuery): Promise<Page<ListedEvent>> {
  const { limit } = query;
  const after = positionOf(query.next);
  let readers = streams.map((keys) => new StreamReader(keys, query, after));
  let found: ListedEvent[] = [];
  let [count, readSoFar] = [Math.ceil(limit / streams.length) + 1, 0];
  while (readers.length > 0 && readSoFar < MOST_READ) {
    const events = (await Promise.all(readers.map((reader) => reader.read(count)))).flat();
    readSoFar += events.length;
    found = [...found, ...events.filter((event) => query.wanted(event))].sort(newestFirst).slice(0, limit + 1);
    const beyond = found[limit];
    readers = readers.filter(({ reached }) => reached && (!beyond || newestFirst(reached, beyond) < 0));
    count = Math.min(10 * count, Math.ceil((MOST_READ - readSoFar) / readers.length));
  }

  // The list is complete only as far back as every stream has been read.
  const [unread] = readers.flatMap(({ reached }) => reached ?? []).sort(newestFirst);
  const certain = unread ? found.filter((event) => newestFirst(event, unread) <= 0) : found;
  const last = certain.length > limit ? certain[limit - 1] : unread;
  return { entries: certain.slice(0, limit), next: last && cursorOf(last) };
}
