import { Controller, Param } from '@nestjs/common';
import { z } from 'zod';
import { readHistory } from '#store';
import { Call, Valid } from './calls';
import * as api from './schemas';
import { ServedRoutes } from './served-routes';
import { inOrder, timeRange } from './time-range';
import { iso } from './views';

const Query = z.strictObject(timeRange).refine(...inOrder);

@Controller()
export class HistoryController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/routes/:route/history',
    summary: "A route's figures by the minute or the hour, for the last day unless a range is given",
    query: Query,
    response: api.History,
  })
  async history(
    @Param('route') route: string,
    @Valid('query') { from, to }: z.output<typeof Query>,
  ): Promise<api.History> {
    const { routeKeys, store } = this.served.named(route);
    const range = { fromMs: from, toMs: to };
    const { points, fromMs, toMs, stepMs } = await readHistory(routeKeys, store.heartbeat.removed.items, range);
    return {
      points: points.map(({ atMs, ...figures }) => ({ time: iso(atMs), ...figures })),
      from: iso(fromMs),
      to: iso(toMs),
      stepMs,
    };
  }
}
