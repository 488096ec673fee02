import { Controller, Param, Query, UseFilters } from '@nestjs/common';
import type { z } from 'zod';
import { Call, Valid } from './calls';
import * as api from './schemas';
import { searchAll, searchRoute } from './search';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { trace } from './traces';

@Controller()
@UseFilters(RefusalFilter)
export class TraceController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/trace/:id',
    summary: 'Trace a message, item, bulk or batch',
    query: api.TraceQuery,
    response: api.Trace,
  })
  trace(@Param('id') id: string, @Valid('query') query: z.infer<typeof api.TraceQuery>): Promise<api.Trace> {
    const { traces, parsed } = this.served.tracesOf(id);
    return trace(traces, id, parsed, query);
  }

  @Call({
    method: 'get',
    path: '/api/search',
    summary: 'Find any id, route, file name or index value',
    query: api.SearchQuery,
    response: api.SearchPage,
  })
  search(@Valid('query') query: z.infer<typeof api.SearchQuery>): Promise<api.SearchPage> {
    return searchAll(this.served, query.q, query);
  }

  @Call({
    method: 'get',
    path: '/api/routes/:route/search',
    summary: 'Find items by ?<index name>=<value>',
    query: api.PageQuery,
    response: api.IndexPage,
  })
  searchRoute(@Param('route') route: string, @Query() query: Record<string, unknown>): Promise<api.IndexPage> {
    return searchRoute(this.served.named(route), query);
  }
}
