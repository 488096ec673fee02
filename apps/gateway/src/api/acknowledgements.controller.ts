import { Controller, Param, UseFilters } from '@nestjs/common';
import {
  dismissInterchange,
  dismissInterchanges,
  findInterchange,
  listInterchanges,
  resendInterchange,
  unknown,
} from '#store';
import { acknowledgementDetails, acknowledgementView } from './acknowledgement-views';
import { Call, Valid } from './calls';
import * as api from './schemas';
import { RefusalFilter, ServedRoutes } from './served-routes';

@Controller()
@UseFilters(RefusalFilter)
export class AcknowledgementsController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/acknowledgements',
    summary: 'The interchanges that were sent under acknowledgeWithin',
    query: api.AcknowledgementQuery,
    response: api.AcknowledgementPage,
  })
  async list(@Valid('query') query: api.AcknowledgementQuery): Promise<api.AcknowledgementPage> {
    const admins = query.route === undefined ? this.served.all() : [this.served.named(query.route)];
    const { entries, next } = await listInterchanges(admins, query, query);
    return { entries: entries.map(acknowledgementView), next };
  }

  @Call({
    method: 'get',
    path: '/api/acknowledgements/:id',
    summary: "One interchange, with the partner's answers and errors",
    response: api.AcknowledgementDetails,
  })
  async show(@Param('id') id: string): Promise<api.AcknowledgementDetails> {
    const { traces, sent } = await this.find(id);
    return acknowledgementDetails(traces, sent);
  }

  @Call({
    method: 'post',
    path: '/api/acknowledgements/:id/resend',
    summary: 'Send the rejected or overdue documents of an interchange again, under a new control number',
    body: api.Resending,
    response: api.Replayed,
  })
  async resend(@Param('id') id: string, @Valid('body') { all }: api.Resending): Promise<api.Replayed> {
    const { traces, sent } = await this.find(id);
    return { ...(await resendInterchange(traces.admin, sent, all)), of: id };
  }

  @Call({
    method: 'post',
    path: '/api/acknowledgements/:id/dismiss',
    summary: 'Mark a rejected or overdue interchange as dealt with',
    response: api.Dismissed,
  })
  async dismiss(@Param('id') id: string): Promise<api.Dismissed> {
    const { traces, sent } = await this.find(id);
    return dismissInterchange(traces.admin, sent);
  }

  @Call({
    method: 'post',
    path: '/api/acknowledgements/dismiss',
    summary: "Mark a route's interchanges in one state as dealt with",
    body: api.Dismissing,
    response: api.Dismissed,
  })
  dismissAll(@Valid('body') selection: api.Dismissing): Promise<api.Dismissed> {
    return dismissInterchanges(this.served.named(selection.route), selection);
  }

  private async find(id: string) {
    const { traces } = this.served.tracesOf(id);
    const sent = await findInterchange(traces.admin, id);
    if (!sent) throw unknown(id, 'it names no interchange that was sent under acknowledgeWithin and is still kept');
    return { traces, sent };
  }
}
