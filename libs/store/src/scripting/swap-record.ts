import type { RouteKeys } from './route-keys';
import { LuaScript } from './script';

interface Swap {
  key: string;
  lifeMs?: number;
  /** Added to the route's events in the same step. */
  event?: { kind: string };
}

const script = new LuaScript<Swap, { swapped: boolean }>(__dirname, 'swap-record');

/** Stores `after`, or removes the record without one. False, with no effect, if its text is no longer `before`. */
export async function swapRecord(
  routeKeys: RouteKeys,
  swap: Swap,
  before: string | undefined,
  after: object | undefined,
): Promise<boolean> {
  const attach = [before ?? '', after ? JSON.stringify(after) : ''];
  return attach[0] === attach[1] || (await routeKeys.run(script, swap, { attach })).swapped;
}
