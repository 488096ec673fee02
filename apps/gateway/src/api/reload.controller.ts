import { setTimeout as sleep } from 'node:timers/promises';
import { Controller } from '@nestjs/common';
import { HttpProblem, storeAway } from '#http';
import { ADMIN_TIMEOUT_MS, HISTORY_MS, recordAction, Store, type KnownProcess } from '#store';
import { Call } from './calls';
import * as api from './schemas';
import { ServedRoutes } from './served-routes';

/** Within the minute after which common proxies give up. */
const ANSWER_WAIT_MS = 50_000;
const LOOK_EVERY_MS = 100;

function resultOf({ id, host, pid, roles, version, answer }: KnownProcess, reloadMs: number): api.ProcessReload {
  const result = answer && answer.reloadMs >= reloadMs ? answer.result : { outcome: 'unanswered' as const };
  return { id, host, pid, roles, version, ...result };
}

@Controller()
export class ReloadController {
  constructor(
    private readonly served: ServedRoutes,
    private readonly store: Store,
  ) {}

  @Call({
    method: 'post',
    path: '/api/reload',
    summary: 'Have every process read its configuration again',
    response: api.Reloaded,
  })
  async reload(): Promise<api.Reloaded> {
    const { caller, acting } = this.served;
    const { store } = this;
    if (caller.routes) throw new HttpProblem(403, `A reload is for all routes, and ${caller.name} has only some.`);
    if (!store.ready) throw storeAway(store.connection);
    await recordAction(store.installationFor(acting), { kind: 'reload' }, HISTORY_MS);
    const processes = await this.results(await store.processes.requestReload(AbortSignal.timeout(ADMIN_TIMEOUT_MS)));
    const complete = processes.every(({ outcome }) => outcome === 'reloaded' || outcome === 'unchanged');
    const errors = new Set(processes.flatMap((process) => process.errors ?? []));
    if (errors.size === 0) return { complete, processes };
    throw new HttpProblem(422, `The configuration was refused: ${[...errors].join(' ')}`, { complete, processes });
  }

  /** A process that has gone meanwhile is left out. */
  private async results(reloadMs: number): Promise<api.ProcessReload[]> {
    for (const endMs = performance.now() + ANSWER_WAIT_MS; ; await sleep(LOOK_EVERY_MS)) {
      const { processes } = await this.store.processes.list(AbortSignal.timeout(ADMIN_TIMEOUT_MS));
      const asked = processes.filter(({ id, isLive, once }) => (isLive && !once) || id === this.store.processes.id);
      const results = asked.map((process) => resultOf(process, reloadMs));
      if (results.every(({ outcome }) => outcome !== 'unanswered') || performance.now() > endMs) return results;
    }
  }
}
