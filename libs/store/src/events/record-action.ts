import { randomUUID } from 'node:crypto';
import { HISTORY_MS } from '../history/history';
import type { RouteKeys } from '../scripting/route-keys';
import { LuaScript, type Nothing } from '../scripting/script';
import type { Action, ProcessEvent } from './events';

const PROCESS_WAIT_MS = 5000;

const script = new LuaScript<{ token: string; event: Action | ProcessEvent; lifeMs?: number }, Nothing>(
  __dirname,
  'record-action',
);

/** For an action that no script of the route carries out. `lifeMs` is for events that no route's retention removes. */
export async function recordAction(routeKeys: RouteKeys, event: Action, lifeMs?: number): Promise<void> {
  await routeKeys.run(script, { token: randomUUID(), event, lifeMs }, { durable: true });
}

/** Never fails, since a process has to start and stop without its event too. */
export async function recordProcess(installation: RouteKeys, event: ProcessEvent): Promise<void> {
  if (!installation.connection.ready) return;
  const input = { token: randomUUID(), event, lifeMs: HISTORY_MS };
  await installation.run(script, input, { signal: AbortSignal.timeout(PROCESS_WAIT_MS) }).catch(() => undefined);
}
