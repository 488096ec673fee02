import { All, Controller, Req, Res } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { HttpProblem, Runtime, storeAway } from '#runtime';

const READ_ONLY = 'The queues can only be looked at. Mend work in the console or through /api.';

@Controller()
export class QueuesController {
  private board?: Promise<FastifyInstance>;

  constructor(private readonly runtime: Runtime) {}

  @All(['queues', 'queues/*'])
  async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (!['GET', 'HEAD'].includes(request.method)) throw new HttpProblem(405, READ_ONLY, {}, { allow: 'GET, HEAD' });
    // BullMQ's commands would pile up until the store is back.
    if (!this.runtime.ready) throw storeAway();
    const { queueBoard } = require('./queue-board') as typeof import('./queue-board');
    const board = await (this.board ??= queueBoard(this.runtime.store));
    board.routing(request.raw, reply.hijack().raw);
  }
}
