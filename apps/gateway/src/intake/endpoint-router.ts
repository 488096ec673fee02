import type { IncomingMessage, ServerResponse } from 'node:http';
import { connectors, type Endpoint } from '#connectors';
import { HttpProblem, refuse } from '#http';

const CLOSING = new HttpProblem(
  503,
  'This gateway is shutting down. Try again.',
  {},
  { 'retry-after': 1, connection: 'close' },
);

/** The list of endpoints that the gateway serves for its routes' sources. */
export class EndpointRouter {
  private readonly byPath = new Map<string, Endpoint>();
  private readonly prefixes = connectors.flatMap(({ push }) => push?.paths ?? []);
  private readonly closed = new WeakSet<Endpoint>();

  add(endpoint: Endpoint): void {
    this.byPath.set(endpoint.path, endpoint);
  }

  /** Its callers are told to try again. */
  close(endpoint: Endpoint): void {
    this.closed.add(endpoint);
  }

  remove(endpoint: Endpoint): void {
    if (this.byPath.get(endpoint.path) === endpoint) this.byPath.delete(endpoint.path);
  }

  /** True if it answers the request. */
  readonly handle = (request: IncomingMessage, response: ServerResponse): boolean => {
    const { url = '' } = request;
    const endpoint = this.byPath.get(url) ?? this.endpointAbove(url);
    if (!endpoint) {
      const paths = this.prefixes.find(({ prefix }) => url.startsWith(prefix));
      if (paths) refuse(response, new HttpProblem(404, paths.notFound));
      return paths !== undefined;
    }
    if (this.closed.has(endpoint)) refuse(response, CLOSING);
    else endpoint.handle(request, response, url.slice(endpoint.path.length));
    return true;
  };

  private endpointAbove(url: string): Endpoint | undefined {
    const [path = ''] = url.split('?', 1);
    return this.byPath.get(path) ?? this.byPath.get(path.slice(0, path.lastIndexOf('/')));
  }
}
