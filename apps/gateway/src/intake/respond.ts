import type { ServerResponse } from 'node:http';
import { PROBLEM_TYPE, type HttpProblem } from '#runtime';

export function respond(
  response: ServerResponse,
  status: number,
  json: string,
  headers?: Record<string, string | number>,
): void {
  const usual = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) };
  response.writeHead(status, headers ? { ...usual, ...headers } : usual).end(json);
}

export function refuse(response: ServerResponse, { status, headers, body }: HttpProblem): void {
  respond(response, status, body(), { 'content-type': PROBLEM_TYPE, ...headers });
}
