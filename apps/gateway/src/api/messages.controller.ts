import { Readable } from 'node:stream';
import { Controller, Header, Param, StreamableFile, UseFilters } from '@nestjs/common';
import { z } from 'zod';
import { HttpProblem } from '#http';
import {
  listMessages,
  MailboxAwayError,
  openOriginal,
  readMessage,
  Refusal,
  TraceReader,
  unknown,
  type ListedMessage,
} from '#store';
import { attachmentNamed } from './attachment';
import { Call, Valid } from './calls';
import { messageItems } from './message-items';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';
import { inOrder, timeRange } from './time-range';
import { messageView } from './views';

const MOST_BULKS = 20;

const MessageQuery = api.PageQuery.extend({
  ...timeRange,
  state: api.MessageState.optional().describe('Those with such an item; for `delivered`, with none dead or pending.'),
  source: z.string().min(1).max(200).optional(),
  name: z.string().min(1).max(1000).optional().describe("A file's name or path, or the start of its name and `*`."),
}).refine(...inOrder);

function listedView({ facts, sizeBytes, bulks, ...tally }: ListedMessage): api.Message {
  return {
    ...messageView(facts),
    bytes: sizeBytes,
    ...tally,
    bulks: bulks.slice(0, MOST_BULKS),
    bulkCount: bulks.length,
  };
}

@Controller()
@UseFilters(RefusalFilter)
export class MessagesController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/routes/:route/messages',
    summary: "List a route's messages, with what became of their items",
    query: MessageQuery,
    response: api.MessagePage,
  })
  async list(
    @Param('route') route: string,
    @Valid('query') { next, limit, ...filter }: z.infer<typeof MessageQuery>,
  ): Promise<api.MessagePage> {
    const page = await listMessages(new TraceReader(this.served.named(route)), filter, { next, limit });
    return { entries: page.entries.map(listedView), next: page.next };
  }

  @Call({ method: 'get', path: '/api/messages/:id', summary: 'A message, as the list has it', response: api.Message })
  async message(@Param('id') id: string): Promise<api.Message> {
    return listedView(await readMessage(this.tracesOf(id), id));
  }

  @Call({
    method: 'get',
    path: '/api/messages/:id/items',
    summary: "A message's items with their states and index values, the dead ones first",
    query: api.PageQuery,
    response: api.MessageItemPage,
  })
  items(@Param('id') id: string, @Valid('query') query: z.infer<typeof api.PageQuery>): Promise<api.MessageItemPage> {
    return messageItems(this.tracesOf(id), id, query);
  }

  @Call({
    method: 'get',
    path: '/api/messages/:id/original',
    summary: 'Whether a message is still kept as it arrived, or why not',
    response: api.Original,
  })
  async original(@Param('id') id: string): Promise<api.Original> {
    try {
      const original = await openOriginal(this.tracesOf(id), id);
      await original.close?.();
      return { kept: true, name: original.name, bytes: original.sizeBytes };
    } catch (error) {
      if (error instanceof MailboxAwayError || (error instanceof Refusal && error.reason === 'purged'))
        return { kept: false, reason: error.message };
      throw error;
    }
  }

  @Call({
    method: 'get',
    path: '/api/messages/:id/original/download',
    summary: 'The bytes of a message as it arrived, under its own name',
  })
  @Header('content-security-policy', "sandbox; default-src 'none'")
  async download(@Param('id') id: string): Promise<StreamableFile> {
    const traces = this.tracesOf(id);
    const original = await openOriginal(traces, id).catch((error: unknown) => {
      throw error instanceof MailboxAwayError ? new HttpProblem(502, error.message) : error;
    });
    const { name, sizeBytes } = original;
    const content = Readable.from(original.chunks(), { objectMode: false });
    content.once('close', () => void original.close?.().catch(() => undefined));
    try {
      await this.served.recordDownload(traces.admin.route.name, { target: id, name });
    } catch (error) {
      content.destroy();
      throw error;
    }
    return new StreamableFile(content, {
      type: 'application/octet-stream',
      disposition: attachmentNamed(name),
      length: sizeBytes,
    });
  }

  private tracesOf(id: string): TraceReader {
    const { traces, parsed } = this.served.tracesOf(id);
    if (parsed.kind !== 'message') throw unknown(id, 'it does not have the form of the id of a message');
    return traces;
  }
}
