import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, UnavailableError } from '#core';
import type { TableRow } from './packed-rows';
import type { LookupTable } from '#expressions';
import { readTable } from './read-table';
import { formatOfTable, type TableSettings } from './settings';
import type { TableRows } from './table-rows';

const POLL_MS = 500;
/** A changed file is read once it has stayed the same for this long. */
const SETTLE_MS = 500;
/** CSV has no end mark, so a file that looks cut short has to stay the same for longer. */
const CUT_SETTLE_MS = 5000;
const LOOK_MS = 100;
/** A failure may have been the machine's, so the same file is tried again. */
const RETRY_MS = 30_000;
/** A file that never stops changing must not hold up those who wait for it. */
const MOST_WAIT_MS = 15_000;
const RECHECK_MS = 20;

interface Version {
  /** Differs after any change, also of where a link leads. */
  stamp: string;
  inode?: bigint;
  ageMs: number;
}

export interface TableWatcher {
  /** A file without one of these is not taken. */
  columns: readonly string[];
  /** Called after each look at the file. */
  tell(problem: string | undefined): void;
}

/** A table's latest good rows. */
export class TableFile implements LookupTable {
  rows?: TableRows;
  /** Why the file as it is now was not taken. */
  problem?: string;
  generation = 0;
  private inode?: bigint;
  private tried?: { stamp: string; atMs: number };
  private checkedMs = -Infinity;
  private running?: Promise<void>;
  private following?: Promise<void>;
  private readonly watchers = new Set<TableWatcher>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly settings: TableSettings) {}

  find(key: readonly string[]): TableRow | undefined {
    return this.rows?.find(key);
  }

  ready(): Promise<void> | undefined {
    if (this.rows && (this.timer || performance.now() < this.checkedMs + POLL_MS)) return undefined;
    return (this.running ?? this.refresh()).then(() => {
      if (!this.rows) throw new UnavailableError(this.problem ?? `${this.settings.file} keeps changing`);
    });
  }

  recheck(): Promise<void> | undefined {
    return this.running ?? (performance.now() < this.checkedMs + RECHECK_MS ? undefined : this.refresh());
  }

  /** Resolves once every change from before the call has been taken in, or is the `problem`. Never fails. */
  refresh(): Promise<void> {
    if (!this.running) return (this.running = this.update().finally(() => (this.running = undefined)));
    return (this.following ??= this.running.then(() => {
      this.following = undefined;
      return this.running ?? this.refresh();
    }));
  }

  /** Keeps the rows current in the background, until the result is called. */
  watch(watcher: TableWatcher): () => void {
    this.watchers.add(watcher);
    this.timer ??= setInterval(() => void (this.running ?? this.poll()), POLL_MS).unref();
    return () => {
      this.watchers.delete(watcher);
      if (this.watchers.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    };
  }

  private async poll(): Promise<void> {
    await this.refresh();
    for (const watcher of this.watchers) watcher.tell(this.problem);
  }

  private async version(): Promise<Version> {
    const found = await stat(this.settings.file, { bigint: true }).catch(() => undefined);
    if (!found) return { stamp: 'none', ageMs: Infinity };
    const { ino, size, mtimeNs, ctimeNs, ctimeMs } = found;
    return { stamp: [ino, size, mtimeNs, ctimeNs].join(), inode: ino, ageMs: Date.now() - Number(ctimeMs) };
  }

  private async staysFor({ stamp }: Version, ms: number): Promise<boolean> {
    const endMs = performance.now() + ms;
    while ((await this.version()).stamp === stamp) {
      if (performance.now() >= endMs) return true;
      await sleep(LOOK_MS);
    }
    return false;
  }

  private async update(): Promise<void> {
    const endMs = performance.now() + MOST_WAIT_MS;
    while (performance.now() < endMs) {
      const version = await this.version();
      const { tried, problem } = this;
      if (version.stamp === tried?.stamp && !(problem && performance.now() > tried.atMs + RETRY_MS)) break;
      if (await this.take(version)) break;
    }
    this.checkedMs = performance.now();
  }

  /** False if the file has changed again. */
  private async take(version: Version): Promise<boolean> {
    // Only the first reading trusts the file's clock, which may be a server's.
    if (!(await this.staysFor(version, SETTLE_MS - (this.tried ? 0 : Math.max(0, version.ageMs))))) return false;
    const read = await readTable(this.settings).catch(errorText);
    const problem = typeof read === 'string' ? read : (this.lostColumn(read) ?? this.cutRow(read, version));
    const looksCut = typeof read !== 'string' && !problem && this.looksCut(read, version);
    if (!(await this.staysFor(version, looksCut ? CUT_SETTLE_MS : 0))) return false;
    this.tried = { stamp: version.stamp, atMs: performance.now() };
    this.problem = problem;
    if (typeof read === 'string' || problem) return true;
    this.rows = read;
    this.inode = version.inode;
    this.generation++;
    return true;
  }

  /** The rows from before, if this version is CSV that was written over them in place. */
  private overwritten({ inode }: Version): TableRows | undefined {
    return inode === this.inode && formatOfTable(this.settings) === 'csv' ? this.rows : undefined;
  }

  private looksCut({ count, endsLine }: TableRows, version: Version): boolean {
    const before = this.overwritten(version);
    return !!before && (count < before.count || (before.endsLine && !endsLine));
  }

  /** However long its writer pauses, a file that has lost its final line break and some content is not whole. */
  private cutRow(rows: TableRows, version: Version): string | undefined {
    const before = this.overwritten(version);
    if (rows.endsLine || !before?.endsLine) return undefined;
    const last = rows.count > 0 ? rows.at(rows.count - 1) : {};
    const earlier = before.find((this.settings.key ?? []).map((column) => last[column] ?? '')) ?? {};
    const isShortened = ([column, cell]: [string, string]) =>
      earlier[column] !== cell && earlier[column]?.startsWith(cell);
    if (rows.count >= before.count && !Object.entries(last).some(isShortened)) return undefined;
    return `${basename(this.settings.file)} seems to stop within a row. If it is whole, end it with a line break`;
  }

  private lostColumn(rows: TableRows): string | undefined {
    const lost = [...this.watchers].flatMap(({ columns }) => columns).find((column) => rows.lacks(column));
    return lost && `${basename(this.settings.file)} has no column ${lost}, which a route reads`;
  }
}
