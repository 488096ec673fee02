import { closeSync, existsSync, fstatSync, mkdirSync, openSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { DataLostError } from './data-lost';

/** Notices that the embedded store's spill has been deleted, emptied or replaced. */
export class SpillFolder {
  /** It has a folder for each route that has spilled, and Millrace removes none of them. */
  private readonly path: string;
  /** Goes with the payloads if only files are deleted. */
  private readonly marker: string;
  /** A folder that is held open shows, even after it is deleted, whether anything was ever put in it. */
  private handle?: number;
  private seen!: Stats;
  private routes: string[] = [];

  constructor(
    private readonly root: string,
    prefix: string,
  ) {
    this.path = join(root, encodeURIComponent(prefix));
    this.marker = join(root, 'README');
    this.open();
  }

  /** Costs two calls to the system, unless a route has just spilled for the first time. */
  unchanged(): boolean {
    try {
      const now = statSync(this.path);
      if (now.ino !== this.seen.ino || !existsSync(this.marker)) return false;
      if (now.mtimeMs === this.seen.mtimeMs) return true;
      const routes = readdirSync(this.path);
      if (routes.length === 0 || this.routes.some((route) => !routes.includes(route))) return false;
      [this.seen, this.routes] = [now, routes];
      return true;
    } catch {
      return false;
    }
  }

  /** Makes it again if it has gone without ever being used. */
  restore(): void {
    if (this.unchanged()) return;
    if (this.routes.length > 0 || fstatSync(this.handle as number).mtimeMs !== this.seen.mtimeMs) {
      throw new DataLostError(
        `The spill at ${this.root} was deleted or replaced while Millrace ran, and it held the only copy of the ` +
          'payloads in it. All else is safe on disk. Put the spill back if you can, and start again. Work whose ' +
          "payload is still missing then shows in its route's status.",
      );
    }
    this.close();
    this.open();
  }

  close(): void {
    if (this.handle !== undefined) closeSync(this.handle);
    this.handle = undefined;
  }

  private open(): void {
    mkdirSync(this.path, { recursive: true });
    if (!existsSync(this.marker))
      writeFileSync(this.marker, 'Millrace keeps the only copy of accepted messages here.\n');
    this.handle = openSync(this.path, 'r');
    this.seen = fstatSync(this.handle);
    this.routes = readdirSync(this.path);
  }
}
