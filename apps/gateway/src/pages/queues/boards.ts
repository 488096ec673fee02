import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { derived } from '#core';
import { Cache, Store } from '#store';
import { adaptProblem } from './problems';

const MOST_BOARDS = 16;

/** Each set of rights has a board of its own, which knows of no other queues. */
@Injectable()
export class QueueBoards {
  private readonly boards = derived(
    () => this.store.routes,
    (routes) =>
      new Cache(MOST_BOARDS, (key) => {
        const [names, mayAct] = JSON.parse(key) as [string[], boolean];
        const { queueBoard } = require('./board') as typeof import('./board');
        return queueBoard(
          routes.filter(({ route }) => names.includes(route.name)),
          mayAct,
        );
      }),
  );

  constructor(
    private readonly store: Store,
    { httpAdapter }: HttpAdapterHost,
  ) {
    httpAdapter?.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (route.url.startsWith('/queues')) route.onSend = adaptProblem;
    });
  }

  of(routeNames: string[], mayAct: boolean): Promise<FastifyInstance> {
    return this.boards().get(JSON.stringify([routeNames, mayAct]));
  }
}
