import type { FastifyRequest } from 'fastify';
import type { Caller } from '#config';

const callers = new WeakMap<FastifyRequest, Caller>();

export function admit(request: FastifyRequest, caller: Caller): void {
  callers.set(request, caller);
}

/** Throws for a request to one of the paths that are open to anyone. */
export function callerOf(request: FastifyRequest): Caller {
  const caller = callers.get(request);
  if (!caller) throw new Error(`${request.routeOptions.url} is open, so its requests have no caller`);
  return caller;
}

export function isRead({ method }: FastifyRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}
