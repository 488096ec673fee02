import { STATUS_CODES } from 'node:http';
import { errorText, StoreAwayError, type Log } from '#core';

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

export function storeAway(store?: { diskIsFull?: boolean }): HttpProblem {
  const detail = store?.diskIsFull
    ? "The store's disk is full. Work waits until space is freed on it."
    : 'The store is away. Try again shortly.';
  return new HttpProblem(503, detail, {}, { 'retry-after': 1 });
}

/** What a caller is told of an error. The cause of an unexpected one goes only to the log. */
export function problemOf(error: unknown, log: Log): HttpProblem {
  if (error instanceof HttpProblem) return error;
  if (error instanceof StoreAwayError) return storeAway(error);
  const status = (error as { statusCode?: number }).statusCode;
  if (status && status < 500) return new HttpProblem(status, errorText(error));
  log.error({ err: error }, 'A request failed');
  return new HttpProblem(500, 'The request failed. The log has the cause.');
}
