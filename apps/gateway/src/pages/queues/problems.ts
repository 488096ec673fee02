import type { FastifyReply, FastifyRequest } from 'fastify';
import { PROBLEM_TYPE } from '#http';

const PAGE = /^\/queues(?!\/api\/|\/static\/)(\/|\?|$)/;

/** The console's sign-in page, which comes back to `next`. */
export const SIGN_IN = '/#/sign-in?next=';

/** Takes a visitor who is not signed in to the sign-in page, and gives other problems the members that bull-board shows. */
export async function adaptProblem(request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown> {
  if (!String(reply.getHeader('content-type')).startsWith(PROBLEM_TYPE) || typeof payload !== 'string') return payload;
  const isVisit = ['GET', 'HEAD'].includes(request.method) && PAGE.test(request.url);
  if (reply.statusCode === 401 && isVisit) {
    void reply.status(302).header('location', SIGN_IN + encodeURIComponent(request.url));
    void reply.removeHeader('content-type').removeHeader('www-authenticate');
    return '';
  }
  const problem = JSON.parse(payload) as { title: string; detail: string };
  return JSON.stringify({ ...problem, error: problem.title, message: problem.detail });
}
