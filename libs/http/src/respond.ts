import type { ServerResponse } from 'node:http';
import { PROBLEM_TYPE, type HttpProblem } from './problem';

/** A sender that is refused may go on sending for this long, so that it gets to read the refusal. */
const LINGER_MS = 5000;

/** How often this process has answered through `respond`, indexed by status. */
export const responseCounts = new Float64Array(600);

export function respond(
  response: ServerResponse,
  status: number,
  json: string,
  headers?: Record<string, string | number>,
): void {
  const usual = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) };
  responseCounts[status] = (responseCounts[status] ?? 0) + 1;
  response.writeHead(status, headers ? { ...usual, ...headers } : usual);
  // This is one plain write. `end(json)` adds an empty second part, and Node then sets up a gathered write.
  response.cork();
  response.write(json);
  response.uncork();
  response.end();
}

/** A 204 may not have a `Content-Length`. */
export function respondNoContent(response: ServerResponse, headers: Record<string, string>): void {
  responseCounts[204] = (responseCounts[204] ?? 0) + 1;
  response.writeHead(204, headers).end();
}

export function refuse(response: ServerResponse, { status, headers, body }: HttpProblem): void {
  respond(response, status, body(), { 'content-type': PROBLEM_TYPE, ...headers });
  const request = response.req;
  if (request.complete) return;
  const cut = setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
  request.once('end', () => clearTimeout(cut));
}
