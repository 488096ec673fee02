import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { errorText } from '#core';
import { StoreAwayError, type Connection } from '#store';
import type { Log } from './log';

export const PROBLEM_TYPE = 'application/problem+json';

/** An HTTP error, as RFC 9457 describes it. */
export class HttpProblem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    private readonly members: object = {},
    readonly headers: Record<string, string | number> = {},
  ) {
    super(detail);
  }

  /** Made once, as one problem may answer many callers. */
  readonly body = (): string => {
    const { status, message: detail, members } = this;
    return (this.text ??= JSON.stringify({
      type: 'about:blank',
      title: STATUS_CODES[status],
      status,
      detail,
      ...members,
    }));
  };

  private text?: string;
}

export function storeAway(connection?: Connection): HttpProblem {
  const detail = connection?.diskIsFull
    ? "The store's disk is full. Work waits until space is freed on it."
    : 'The store is away. Try again shortly.';
  return new HttpProblem(503, detail, {}, { 'retry-after': 1 });
}

export function problemOf(error: unknown, log: Log): HttpProblem {
  if (error instanceof HttpProblem) return error;
  if (error instanceof StoreAwayError) return storeAway();
  const status = error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status && status < 500) return new HttpProblem(status, errorText(error));
  log.error({ err: error }, 'A request failed');
  return new HttpProblem(500, 'The request failed. The log has the cause.');
}

export function sendProblem(reply: FastifyReply, { status, headers, body }: HttpProblem): void {
  void reply.status(status).headers(headers).type(PROBLEM_TYPE).send(body());
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), problemOf(error, this.log));
  }
}
