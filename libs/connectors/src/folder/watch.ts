import { type FSWatcher, readFileSync, statSync, watch } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Watch } from '../files/file-system';
import { nameFromLatin1, systemPath } from './raw-names';

/** Bounds the memory of a watch that nobody asks. */
const MOST_NAMES = 100_000;

const watches = new Set<FolderWatch>();
let eventsInTurn = 0;
let mostEventsInTurn: number | undefined;

/**
 * All watches share one queue in the kernel, and Node does not tell when it overflows. But it empties the queue in one
 * turn of the event loop, so a turn that brings nearly a queueful may have lost some.
 */
function countEvent(): void {
  if (eventsInTurn++ === 0) setImmediate(() => (eventsInTurn = 0));
  if (eventsInTurn === mostEventsInTurn) for (const one of watches) one.close();
}

/** A watch stays with its folder when another takes the path. */
function identityOf(folder: string): string {
  const { dev, ino, birthtimeMs } = statSync(systemPath(folder));
  return `${dev} ${ino} ${birthtimeMs}`;
}

/** Linux's inotify on a folder of a local disk. It throws where the system has no watch to give. */
export class FolderWatch implements Watch {
  private readonly identity: string;
  private readonly watcher: FSWatcher;
  private names = new Map<string, boolean>();

  constructor(private readonly folder: string) {
    mostEventsInTurn ??= Math.ceil(0.75 * Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')));
    this.identity = identityOf(folder);
    this.watcher = watch(systemPath(folder), { persistent: false, encoding: 'latin1' }, (event, name) => {
      if (name === null || this.names.set(name, event === 'change').size > MOST_NAMES) this.close();
      countEvent();
    }).on('error', () => this.close());
    watches.add(this);
  }

  async changed(): Promise<string[] | undefined> {
    const names = await this.written();
    return names && [...names.keys()];
  }

  async written(): Promise<Map<string, boolean> | undefined> {
    // The second turn has a look at the queue behind it, wherever in its turn this began.
    await nextTurn();
    await nextTurn();
    if (!watches.has(this) || identityOf(this.folder) !== this.identity) return undefined;
    const { names } = this;
    this.names = new Map();
    return new Map(Array.from(names, ([name, written]) => [nameFromLatin1(name), written]));
  }

  close(): void {
    watches.delete(this);
    this.watcher.close();
  }
}
