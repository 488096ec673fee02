import { All, Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpProblem, storeAway } from '#http';
import { Lifecycle } from '#runtime';
import { Store } from '#store';
import { isRead } from '../../access/caller';
import { ServedRoutes } from '../../api/served-routes';
import { QueueBoards } from './boards';

const NOT_OFFERED =
  'Millrace makes its own jobs, and takes its limits from the configuration. ' +
  'Here you can pause or resume one delivery queue, and retry, promote or remove its jobs.';

/** bull-board itself only ever reads. `QueueActionsController` answers the actions that Millrace has. */
@Controller()
export class QueueBoardController {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
    private readonly served: ServedRoutes,
    private readonly boards: QueueBoards,
  ) {}

  @All(['queues', 'queues/*'])
  async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (!isRead(request)) throw new HttpProblem(405, NOT_OFFERED, {}, { allow: 'GET, HEAD' });
    // BullMQ's commands would pile up until the store is back.
    if (!this.lifecycle.ready) throw storeAway(this.store.connection);
    const names = this.served.all().map(({ route }) => route.name);
    const board = await this.boards.of(names, this.served.caller.role === 'operator');
    board.routing(request.raw, reply.hijack().raw);
  }
}
