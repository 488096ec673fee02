import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Log, Rate, StoreAwayError } from '#core';
import type { Partition } from './partition';
import type { Replies, ReplyOptions } from './replies';

/** What a source that pushes needs to know of its route. */
export interface PushRoute {
  name: string;
  /** Messages are passed on unread. */
  isRaw: boolean;
  /** An offer of more messages than either of these allows never finds room. */
  rate?: Rate;
  backlogItems: number;
  /** Set if the route has `reply`. */
  replies?: Replies;
}

/** What the gateway gives a source that pushes. */
export interface PushContext {
  route: PushRoute;
  log: Log;
  /** `name` tells it from the route's other partitions of this kind. Unset: what `describe` gives, so its cursor belongs to that place. */
  partition(options?: { name?: string; reply?: ReplyOptions }): Partition;
  /** Why nothing can be stored at present, so that a caller can be told before it sends its content. */
  unavailable(): StoreAwayError | undefined;
  /** Shows a failure that is being retried in the route's status, or without a cause ends it. */
  report(step: string, cause?: unknown): void;
}

/** A path that the gateway serves ahead of Fastify and Nest, whose routing and hooks would cost too much there. */
export interface Endpoint {
  /** It starts with the connector's `paths.prefix`. */
  path: string;
  /** `below` is what follows `path` in the URL: a query, or one further segment. It answers `Expect: 100-continue` too. */
  handle(request: IncomingMessage, response: ServerResponse, below: string): void;
}

/** A source that pushes, for as long as its route runs. */
export interface Listener {
  endpoints?: Endpoint[];
  /** Called once the store has been reached. It must not wait for a server that is down. */
  start?(): Promise<void>;
  /**
   * Takes no more messages. The other services still run meanwhile, so it may wait for replies: at a reload for as long as
   * they take, and briefly once `shutdown` has aborted.
   */
  close?(shutdown?: AbortSignal): Promise<void>;
}
