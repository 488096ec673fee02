import type { IncomingMessage, ServerResponse } from 'node:http';

/** Lets a service see each request before Fastify does. */
export class FrontHandler {
  /** Returns true for a request that it answers, `Expect` included. */
  handle?: (request: IncomingMessage, response: ServerResponse) => boolean;
}
