import { Readable } from 'node:stream';
import { Controller, Header, Param, StreamableFile, UseFilters } from '@nestjs/common';
import { formatNamed, suffixOf } from '#formats';
import { Call, Valid } from './calls';
import { findContent, preview } from './content';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';

@Controller()
@UseFilters(RefusalFilter)
export class ContentController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/content/:id',
    summary: 'The start of a dead letter, item or batch, decoded',
    query: api.ContentQuery,
    response: api.Content,
  })
  async content(@Param('id') id: string, @Valid('query') query: api.ContentQuery): Promise<api.Content> {
    const { traces, parsed } = this.served.tracesOf(id);
    return preview(id, await findContent(traces, id, parsed, query));
  }

  @Call({
    method: 'get',
    path: '/api/content/:id/download',
    summary: 'The bytes of a dead letter, item or batch',
    query: api.ContentQuery,
  })
  @Header('content-security-policy', "sandbox; default-src 'none'")
  async download(@Param('id') id: string, @Valid('query') query: api.ContentQuery): Promise<StreamableFile> {
    const { traces, parsed } = this.served.tracesOf(id);
    const kept = await findContent(traces, id, parsed, query);
    const name = `${id}${query.original ? '-original' : ''}.${formatNamed(kept.settings.format).extension}${suffixOf(kept.wrapper)}`;
    await this.served.recordDownload(parsed.route, { target: id, name });
    return new StreamableFile(Readable.from(kept.chunks(), { objectMode: false }), {
      type: 'application/octet-stream',
      disposition: `attachment; filename="${name}"`,
      length: kept.sizeBytes,
    });
  }
}
