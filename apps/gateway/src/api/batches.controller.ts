import { Controller, Headers, Param, UseFilters } from '@nestjs/common';
import { z } from 'zod';
import { HttpProblem } from '#http';
import {
  countHeld,
  listBatches,
  listDelivered,
  mendBatches,
  Refusal,
  replay,
  TraceReader,
  unknown,
  type RouteAdmin,
} from '#store';
import { BatchDescriber } from './batch-descriptions';
import { locateBatch } from './batch-trace';
import { Call, Valid } from './calls';
import { withOutcome } from './retries/outcome';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { inOrder, timeRange } from './time-range';
import { iso } from './views';

const BatchQuery = api.PageQuery.extend({
  state: z.enum(['open', 'pending', 'held', 'delivered']),
  destination: z.string().min(1).max(200).optional(),
  ...timeRange,
})
  .refine(...inOrder)
  .refine(
    ({ state, from, to }) => state === 'delivered' || (from ?? to) === undefined,
    '"from" and "to" go with state=delivered',
  );

/** A destination that has left the configuration still has its history. */
async function requireDestination({ route, routeKeys }: RouteAdmin, destination: string): Promise<void> {
  const names = route.to.map(({ name }) => name);
  if (names.includes(destination) || (await routeKeys.command<number>('sismember', 'destinations', [destination])))
    return;
  throw new HttpProblem(400, `${route.name} has no destination named ${destination}. It has: ${names.join(', ')}.`);
}

@Controller()
@UseFilters(RefusalFilter)
export class BatchesController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/routes/:route/batches',
    summary: 'The batches in one state',
    query: BatchQuery,
    response: api.BatchPage,
  })
  async list(@Param('route') route: string, @Valid('query') query: z.infer<typeof BatchQuery>): Promise<api.BatchPage> {
    const admin = this.served.named(route);
    const { state, destination } = query;
    if (destination !== undefined) await requireDestination(admin, destination);
    const [page, { now }] = await Promise.all([
      state === 'delivered' ? listDelivered(admin, query, query) : listBatches(admin, state, query),
      admin.gauge(),
    ]);
    const describer = new BatchDescriber(new TraceReader(admin));
    const entries = await Promise.all(page.entries.map((record) => describer.describe({ record })));
    const held = state === 'held' && destination === undefined ? await countHeld(admin) : undefined;
    return { entries, next: page.next, now: iso(now), ...held };
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/held/retry',
    summary: 'Send every held batch',
    body: api.HeldSelection,
    response: api.Mended,
  })
  async retryAll(
    @Param('route') route: string,
    @Valid('body') selection: api.HeldSelection,
    @Headers('prefer') prefer?: string,
  ): Promise<api.Mended> {
    const admin = this.served.named(route);
    return withOutcome(admin, 'batches', await mendBatches(admin, 'retried', selection), prefer);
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
    summary: 'Send a held batch, or one that waits in backoff, for Retry-After or in an outage, now',
    response: api.Mended,
  })
  async retry(@Param('id') id: string, @Headers('prefer') prefer?: string): Promise<api.Mended> {
    const { admin, record, batch } = await this.findUnfinished(id, 'retried');
    const { state, failing, waitsFor, cause } = batch;
    if (state !== 'held' && !failing && waitsFor !== 'outage' && waitsFor !== 'retry-after')
      throw new Refusal('conflict', `${id} cannot be tried sooner. ${cause}`);
    const mended = await mendBatches(admin, 'retried', { id: record.head.id, waiting: true, group: record.group });
    return withOutcome(admin, 'batches', mended, prefer);
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/skip',
    summary: 'Make dead letters of a held or failing batch',
    response: api.Mended,
  })
  async skip(@Param('id') id: string): Promise<api.Mended> {
    const { admin, record, batch } = await this.findUnfinished(id, 'skipped');
    const { state, failing, behind } = batch;
    if (state !== 'held' && !failing) {
      const why = behind ? `waits behind ${behind}` : 'has not failed';
      throw new Refusal('conflict', `Only a held or failing batch can be skipped, and ${id} ${why}.`);
    }
    if (state === 'pending' && record.head.count > 1 && record.head.each)
      throw new Refusal('conflict', `${id} is a run of several items. Retry it, and the one that fails is set apart.`);
    return mendBatches(admin, 'skipped', { id: record.head.id });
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

  private async findUnfinished(id: string, action: 'retried' | 'skipped') {
    const {
      admin,
      location: { record },
      batch,
    } = await this.find(id);
    const { state, destination } = batch;
    if (!record.stored || (state !== 'held' && state !== 'pending'))
      throw new Refusal('conflict', `Only a held or waiting batch can be ${action}, and ${id} is ${state}.`);
    if (!admin.store.destinations.some(({ name }) => name === destination))
      throw new Refusal(
        'conflict',
        `${destination} is no longer in the configuration. Replace it, or discard its work.`,
      );
    return { admin, record, batch };
  }

  private async find(id: string) {
    const { traces, parsed } = this.served.tracesOf(id);
    if (parsed.kind !== 'batch')
      throw unknown(id, `it names no batch. The trace of this ${parsed.kind} lists its batches`);
    return { admin: traces.admin, ...(await locateBatch(traces, id)) };
  }
}
