import { All, Controller, Req, Res } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { HttpProblem, storeAway } from '#http';
import { Lifecycle } from '#runtime';
import { Store } from '#store';
import { adaptProblem } from './problems';

const NOT_OFFERED =
  'Millrace makes its own jobs, and takes its limits from the configuration. ' +
  'Here you can retry, promote or remove the jobs of a delivery queue, and pause or resume one route.';

/** bull-board itself only ever reads. `QueueActionsController` answers the actions that Millrace has. */
@Controller()
export class QueueBoardController {
  private board?: Promise<FastifyInstance>;

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
    { httpAdapter }: HttpAdapterHost,
  ) {
    httpAdapter?.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (route.url.startsWith('/queues')) route.onSend = adaptProblem;
    });
  }

  @All(['queues', 'queues/*'])
  async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (!['GET', 'HEAD'].includes(request.method)) throw new HttpProblem(405, NOT_OFFERED, {}, { allow: 'GET, HEAD' });
    // BullMQ's commands would pile up until the store is back.
    if (!this.lifecycle.ready) throw storeAway(this.store.connection);
    const { queueBoard } = require('./board') as typeof import('./board');
    const board = await (this.board ??= queueBoard(this.store));
    board.routing(request.raw, reply.hijack().raw);
  }
}
