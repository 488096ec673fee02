import type { ServerResponse } from 'node:http';
import { MiB } from '#core';

/** What a process holds of large bodies that are not in the store yet. */
const USUAL_BYTES = 128 * MiB;
/** Past the usual, a route still gets its equal part of that, and at least one body, up to this much for all. */
const MOST_BYTES = 256 * MiB;

let allBytes = 0;
let holdingRoutes = 0;

/** One route's part of the memory for large bodies. */
export class BodyAllowance {
  private bytes = 0;
  /** By the response to each body. */
  private readonly bodies = new WeakMap<ServerResponse, number>();

  /** Whether a body may grow to that size. */
  hold(response: ServerResponse, bytes: number): boolean {
    const before = this.bodies.get(response) ?? 0;
    const more = bytes - before;
    // One body by itself may be as large as the route allows.
    const isWithinShare = this.bytes === before || this.bytes + more <= USUAL_BYTES / holdingRoutes;
    if (allBytes + more > USUAL_BYTES && !(isWithinShare && allBytes - before < MOST_BYTES)) return false;
    if (before === 0) response.once('close', () => this.release(response));
    this.bodies.set(response, bytes);
    this.count(more);
    return true;
  }

  /** Also for a body that is stored while its response stays open. */
  release(response: ServerResponse): void {
    this.count(-(this.bodies.get(response) ?? 0));
    this.bodies.delete(response);
  }

  private count(change: number): void {
    holdingRoutes += Number(this.bytes + change > 0) - Number(this.bytes > 0);
    this.bytes += change;
    allBytes += change;
  }
}
