import { Controller, Param, UseFilters } from '@nestjs/common';
import type { z } from 'zod';
import { countHeld, listBatches, mendBatches, Refusal, replay, unknown, type RouteAdmin } from '#store';
import { locateBatch } from './batch-trace';
import { Call, Valid } from './calls';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { batchView, iso } from './views';

function isConfigured({ store }: RouteAdmin, destination: string): boolean {
  return store.destinations.some(({ name }) => name === destination);
}

/** A batch that nothing will try again does not wait for what made its last attempt fail. */
function listed(admin: RouteAdmin, batch: api.Batch): api.Batch {
  if (batch.state !== 'pending' || isConfigured(admin, batch.destination)) return batch;
  const cause = 'Its destination is no longer in the configuration';
  return { ...batch, cause, failing: undefined, retryAt: undefined };
}

@Controller()
@UseFilters(RefusalFilter)
export class BatchesController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/routes/:route/batches',
    summary: 'The batches in one state',
    query: api.BatchQuery,
    response: api.BatchPage,
  })
  async list(
    @Param('route') route: string,
    @Valid('query') query: z.infer<typeof api.BatchQuery>,
  ): Promise<api.BatchPage> {
    const admin = this.served.named(route);
    const [{ entries, next }, { now }] = await Promise.all([listBatches(admin, query.state, query), admin.gauge()]);
    const held = query.state === 'held' ? await countHeld(admin) : undefined;
    return { entries: entries.map((record) => listed(admin, batchView({ record }))), next, now: iso(now), ...held };
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/held/retry',
    summary: 'Send every held batch',
    body: api.HeldSelection,
    response: api.Mended,
  })
  retryAll(@Param('route') route: string, @Valid('body') selection: api.HeldSelection): Promise<api.Mended> {
    return mendBatches(this.served.named(route), 'retried', selection);
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/held/skip',
    summary: 'Make dead letters of every held batch',
    body: api.HeldSelection,
    response: api.Mended,
  })
  skipAll(@Param('route') route: string, @Valid('body') selection: api.HeldSelection): Promise<api.Mended> {
    return mendBatches(this.served.named(route), 'skipped', selection);
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/retry',
    summary: 'Send a held or failing batch now',
    response: api.Mended,
  })
  async retry(@Param('id') id: string): Promise<api.Mended> {
    return this.mend(id, 'retried');
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/skip',
    summary: 'Make dead letters of a held or failing batch',
    response: api.Mended,
  })
  async skip(@Param('id') id: string): Promise<api.Mended> {
    return this.mend(id, 'skipped');
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/replay',
    summary: 'Send the items that a batch delivered again, as a new batch',
    response: api.Replayed,
  })
  async replay(@Param('id') id: string): Promise<api.Replayed> {
    const { admin, location, batch } = await this.find(id);
    if (batch.state !== 'delivered')
      throw new Refusal('conflict', `Only a delivered batch can be replayed, and ${id} is ${batch.state}.`);
    return { ...(await replay(admin, location)), of: id };
  }

  private async mend(id: string, action: 'retried' | 'skipped'): Promise<api.Mended> {
    const { admin, location, batch } = await this.find(id);
    const { state, failing, behind, destination } = batch;
    if (state !== 'held' && !failing) {
      const why = state !== 'pending' ? `is ${state}` : behind ? `waits behind ${behind}` : 'has not failed';
      throw new Refusal('conflict', `Only a held or failing batch can be ${action}, and ${id} ${why}.`);
    }
    if (!isConfigured(admin, destination))
      throw new Refusal(
        'conflict',
        `${destination} is no longer in the configuration. Replace it, or discard its work.`,
      );
    if (action === 'skipped' && state === 'pending' && location.record.head.count > 1 && 'each' in location.record.head)
      throw new Refusal('conflict', `${id} is a run of several items. Retry it, and the one that fails is set apart.`);
    return mendBatches(admin, action, { id: location.record.head.id });
  }

  private async find(id: string) {
    const { traces, parsed } = this.served.tracesOf(id);
    if (parsed.kind !== 'batch')
      throw unknown(id, `it names no batch. The trace of this ${parsed.kind} lists its batches`);
    return { admin: traces.admin, ...(await locateBatch(traces, id)) };
  }
}
