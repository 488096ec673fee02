import { randomUUID } from 'node:crypto';
import type { RouteKeys } from '../scripting/route-keys';
import { LuaScript, type Nothing } from '../scripting/script';
import type { Action } from './events';

const script = new LuaScript<{ token: string; event: Action; lifeMs?: number }, Nothing>(__dirname, 'record-action');

/** For an action that no script of the route carries out. `lifeMs` is for events that no route's retention removes. */
export async function recordAction(routeKeys: RouteKeys, event: Action, lifeMs?: number): Promise<void> {
  await routeKeys.run(script, { token: randomUUID(), event, lifeMs }, { durable: true });
}
