import { Readable } from 'node:stream';
import { Controller, Header, Param, StreamableFile, UseFilters } from '@nestjs/common';
import { attachmentNamed } from './attachment';
import { Call, Valid } from './calls';
import { downloadOf, findContent, preview } from './content';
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
    summary: 'The bytes of a dead letter, item or batch, under the name of its file',
    query: api.ContentQuery,
  })
  @Header('content-security-policy', "sandbox; default-src 'none'")
  async download(@Param('id') id: string, @Valid('query') query: api.ContentQuery): Promise<StreamableFile> {
    const { traces, parsed } = this.served.tracesOf(id);
    const kept = await findContent(traces, id, parsed, query);
    const { name, chunks, sizeBytes } = downloadOf(query.original ? `${id}-original` : id, kept);
    await this.served.recordDownload(parsed.route, { target: id, name });
    return new StreamableFile(Readable.from(chunks, { objectMode: false }), {
      type: 'application/octet-stream',
      disposition: attachmentNamed(name),
      length: sizeBytes,
    });
  }
}
