import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { errorText } from '#core';
import { HttpProblem, PROBLEM_TYPE, problemOf } from '#http';
import type { Log } from './log';

export function sendProblem(reply: FastifyReply, { status, headers, body }: HttpProblem): void {
  void reply.status(status).headers(headers).type(PROBLEM_TYPE).send(body());
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const isCallers = error instanceof HttpException && error.getStatus() < 500;
    const problem = isCallers ? new HttpProblem(error.getStatus(), errorText(error)) : problemOf(error, this.log);
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), problem);
  }
}
