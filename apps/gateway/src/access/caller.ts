import type { FastifyRequest } from 'fastify';
import type { Caller } from '#config';
import { Acting } from '#store';

interface Admission {
  caller: Caller;
  acting: Acting;
}

const admissions = new WeakMap<FastifyRequest, Admission>();

export function admit(request: FastifyRequest, caller: Caller): void {
  admissions.set(request, { caller, acting: new Acting(caller.name, () => request.socket.writable) });
}

/** Throws for a request to one of the paths that are open to anyone. */
export function admissionOf(request: FastifyRequest): Admission {
  const admission = admissions.get(request);
  if (!admission) throw new Error(`${request.routeOptions.url} is open, so its requests have no caller`);
  return admission;
}

export function callerOf(request: FastifyRequest): Caller {
  return admissionOf(request).caller;
}

export function hasBegunAction(request: FastifyRequest): boolean {
  return !isRead(request) && !!admissions.get(request)?.acting.begun;
}

export function isRead({ method }: FastifyRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}
