/** What came of one item of a request: its `n`, an HTTP status, and JSON for a 200 or else the cause. */
export type ItemOutcome = [n: number, status: 200 | 422 | 502, text: string];

export interface RequestState {
  /** Every item's outcome, once they are all there. */
  answer?: string;
  cancelled?: true;
  failure?: string;
  /** If the answer is kept for a day, the secret of its ticket. */
  keep?: string;
}

/** For a partition of a reply route. */
export interface ReplyOptions {
  /** A public route makes tickets from it, for the answers that are kept: those not waited for, or with a key. */
  secret: string;
  /** Set if the partition's callers wait for their replies. It gives how many of them wait now. */
  countWaiting?: () => number;
}

/** The answers to a reply route's requests. A request has the id of its message. */
export interface Replies {
  readonly timeoutMs: number;
  /** Every gateway hears every answer of the route, unless it is reconnecting at the time. */
  listen(onAnswer: (id: string, answer: string) => void): Promise<void>;
  read(id: string, signal: AbortSignal): Promise<RequestState | undefined>;
  /** Cancels those that are not sealed yet. A request that this gives as cancelled will never be sent. */
  abandon(ids: string[], signal: AbortSignal): Promise<RequestState[]>;
  /** Drops answers that their callers have. */
  forget(ids: string[]): Promise<void>;
}

/** In the order of the items. */
export function outcomesOf(answer: string): ItemOutcome[] {
  const outcomes = JSON.parse(`[${answer.slice(0, -1).replaceAll('\n', ',')}]`) as ItemOutcome[];
  return outcomes.sort(([a], [b]) => a - b);
}
