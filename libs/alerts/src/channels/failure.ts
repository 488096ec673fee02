/** For one attempt. */
export const TIMEOUT_MS = 10_000;

interface Details {
  /** The message itself is refused, so another attempt would fare no better. */
  isFinal?: boolean;
  retryAfterMs?: number;
  /** The others have the message, and these are to be tried again. */
  recipients?: string[];
}

/** A message has not reached everyone. The text holds no secret. */
export class ChannelFailure extends Error {
  constructor(
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }
}
