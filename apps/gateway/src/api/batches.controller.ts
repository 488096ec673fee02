import { Controller, Param, UseFilters } from '@nestjs/common';
import type { z } from 'zod';
import { countHeld, listBatches, mendHeld, Refusal, replay, unknown } from '#store';
import { Call, Valid } from './calls';
import { Desks, RefusalFilter } from './desks';
import * as api from './schemas';
import { locateBatch } from './traces';
import { batchView, iso } from './views';

@Controller()
@UseFilters(RefusalFilter)
export class BatchesController {
  constructor(private readonly desks: Desks) {}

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
    const desk = this.desks.named(route);
    const [{ entries, next }, { now }] = await Promise.all([listBatches(desk, query.state, query), desk.gauge()]);
    const held = query.state === 'held' ? await countHeld(desk) : undefined;
    return { entries: entries.map((record) => batchView({ record })), next, now: iso(now), ...held };
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/held/retry',
    summary: 'Send every held batch',
    body: api.HeldSelection,
    response: api.Mended,
  })
  retryAll(@Param('route') route: string, @Valid('body') selection: api.HeldSelection): Promise<api.Mended> {
    return mendHeld(this.desks.named(route), 'retried', selection);
  }

  @Call({
    method: 'post',
    path: '/api/routes/:route/held/skip',
    summary: 'Make dead letters of every held batch',
    body: api.HeldSelection,
    response: api.Mended,
  })
  skipAll(@Param('route') route: string, @Valid('body') selection: api.HeldSelection): Promise<api.Mended> {
    return mendHeld(this.desks.named(route), 'skipped', selection);
  }

  @Call({ method: 'post', path: '/api/batches/:id/retry', summary: 'Send a held batch', response: api.Mended })
  async retry(@Param('id') id: string): Promise<api.Mended> {
    return mendHeld((await this.find(id, 'held', 'retried')).desk, 'retried', { id });
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/skip',
    summary: 'Make dead letters of a held batch',
    response: api.Mended,
  })
  async skip(@Param('id') id: string): Promise<api.Mended> {
    return mendHeld((await this.find(id, 'held', 'skipped')).desk, 'skipped', { id });
  }

  @Call({
    method: 'post',
    path: '/api/batches/:id/replay',
    summary: 'Send the items that a batch delivered again, as a new batch',
    response: api.Replayed,
  })
  async replay(@Param('id') id: string): Promise<api.Replayed> {
    const { desk, spot } = await this.find(id, 'delivered', 'replayed');
    return { ...(await replay(desk, spot)), of: id };
  }

  private async find(id: string, state: api.Batch['state'], action: string) {
    const { ledger, parsed } = this.desks.ledgerOf(id);
    if (parsed.kind !== 'batch')
      throw unknown(id, `it names no batch. The trace of this ${parsed.kind} lists its batches`);
    const { spot, batch } = await locateBatch(ledger, id);
    if (batch.state !== state)
      throw new Refusal('conflict', `Only a ${state} batch can be ${action}, and ${id} is ${batch.state}.`);
    return { desk: ledger.desk, spot };
  }
}
