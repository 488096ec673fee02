import { setFlagsFromString } from 'node:v8';

/** More routes than this are themselves most of the heap, which doubling would make needlessly large. */
const MANY_ROUTES = 300;

/** Fits V8 to a process that runs for long, and whose objects live for one bulk or one request. */
export function tuneEngine(routeCount: number): void {
  // By default the heap grows fourfold between collections, and with it the buffers of bulks that are stored.
  setFlagsFromString(`--heap-growing-percent=${routeCount > MANY_ROUTES ? 50 : 100}`);
  // Entries often outlive one collection and never two. Placed among the old objects, they would keep their text alive.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // So little survives that waking other threads costs more than they save.
  setFlagsFromString('--no-parallel-scavenge');
}
