import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpProblem, problemOf, Runtime, storeAway } from '#runtime';
import { Entrance } from './entrance';
import { refuse } from './respond';

const PREFIX = '/in/';

const UNKNOWN = new HttpProblem(404, 'No route with an http source has this name here.');
const ONLY_POST = new HttpProblem(405, 'Send messages with POST.', {}, { allow: 'POST' });
const CLOSING = new HttpProblem(
  503,
  'This gateway is shutting down. Try again.',
  {},
  { 'retry-after': 1, connection: 'close' },
);

/** Answers `/in/`, ahead of Fastify and Nest: it is the one path on which their routing and hooks would show. */
@Injectable()
export class IntakeService implements OnModuleInit {
  /** By path. */
  private readonly entrances = new Map<string, Entrance>();

  constructor(private readonly runtime: Runtime) {}

  onModuleInit(): void {
    const { runtime, entrances } = this;
    for (const store of runtime.store.routes) {
      const source = store.route.from.find((candidate) => candidate.kind === 'http');
      if (source && !store.route.replacedBy)
        entrances.set(PREFIX + store.route.name, new Entrance(store, source, runtime));
    }
    runtime.front = (request, response) => {
      if (!request.url?.startsWith(PREFIX)) return false;
      this.handle(request.url, request, response);
      return true;
    };
    runtime.onStart(() => Promise.all([...entrances.values()].map((entrance) => entrance.open())));
    runtime.onClose(() => Promise.all([...entrances.values()].map((entrance) => entrance.close())));
  }

  private handle(url: string, request: IncomingMessage, response: ServerResponse): void {
    let entrance = this.entrances.get(url);
    let replyAt: { id: string; query: string } | undefined;
    if (!entrance) {
      const [, path = '', id, query = ''] = /^(\/in\/[^/?]*)(?:\/([^/?]+)|\/)?(?:\?(.*))?$/.exec(url) ?? [];
      entrance = this.entrances.get(path);
      if (id) replyAt = { id, query };
    }

    const problem = entrance ? this.objection(entrance, request, replyAt ? 'GET' : 'POST') : UNKNOWN;
    if (problem) {
      refuse(response, problem);
    } else if (replyAt) {
      const ticket = new URLSearchParams(replyAt.query).get('ticket') ?? '';
      entrance
        ?.fetchReply(replyAt.id, ticket, response)
        .catch((error: unknown) => refuse(response, problemOf(error, this.runtime.log)));
    } else {
      if (request.headers.expect !== undefined) response.writeContinue();
      entrance?.post(request, response);
    }
  }

  private objection(entrance: Entrance, request: IncomingMessage, method: string): HttpProblem | undefined {
    if (request.method !== method) return method === 'POST' ? ONLY_POST : UNKNOWN;
    if (this.runtime.closing) return CLOSING;
    return entrance.objection(request) ?? (this.runtime.ready ? undefined : storeAway(this.runtime.store.connection));
  }
}
