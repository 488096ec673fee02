/** One item cannot go on. It becomes a dead letter with this text, and the rest of its message is not affected. */
export class ItemError extends Error {}

/** A message cannot be read any further. It becomes one dead letter with this text. */
export class MessageError extends Error {}

/** The command line or the configuration is wrong: exit status 2, with no stack trace. */
export class UsageError extends Error {}

/** The process cannot do its work, for a reason that the text explains: exit status 1, with no stack trace. */
export class FatalError extends Error {}

export function errorText(error: unknown): string {
  if (typeof error !== 'object' || error === null) return String(error);
  const { message, code } = error as { message?: unknown; code?: unknown };
  if (typeof message === 'string' && message !== '') return message;
  return typeof code === 'string' ? code : 'unknown error';
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): unknown {
  return (error as { code?: unknown } | null | undefined)?.code;
}

/** What an item needs is missing for now, through no fault of its own. Its message waits, and is read again. */
export class UnavailableError extends Error {}

/** The store cannot be reached, or did not answer in time. A write that fails with this may still have happened. */
export class StoreAwayError extends Error {
  constructor(
    message: string,
    readonly diskIsFull = false,
  ) {
    super(message);
  }
}
