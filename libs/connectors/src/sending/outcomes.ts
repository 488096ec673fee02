import { errorText, untilAborted } from '#core';
import type { Journal } from './journal';
import { isNumbered } from './names';
import type { Outcome, StuckAt } from './sender';

/** Becomes the outcome `held`. */
export class HoldError extends Error {
  constructor(
    message: string,
    readonly count: number,
  ) {
    super(message);
  }
}

export class StuckError extends Error {
  constructor(
    message: string,
    readonly stuckAt: StuckAt,
  ) {
    super(message);
  }
}

export function takenOver(): Error {
  return new Error('Another worker has taken over this delivery.');
}

/** Fails if another worker has taken over. Without entries, it checks only that. */
export async function mustRecord(journal: Journal, entries: Parameters<Journal['record']>[0]): Promise<void> {
  if (!(await journal.record(entries))) throw takenOver();
}

export function nameInUse(name: string, template: string): Error {
  const text = `The name ${name} is in use. Delivery waits until it is free; "exists: suffix" would pick another.`;
  if (!isNumbered(template)) return new Error(text);
  return new StuckError(
    `${text} The file there is not this batch's: {seq} repeats after a restore or a rename, and among destinations. Move that file away, or add {id} to name.`,
    'naming a file',
  );
}

export function outcomeOfError(error: unknown): Outcome {
  const answer = errorText(error);
  if (error instanceof HoldError) return { kind: 'held', answer, count: error.count };
  return error instanceof StuckError ? { kind: 'failed', answer, stuckAt: error.stuckAt } : { kind: 'failed', answer };
}

export function deliveredTo(location: string, name: string): Outcome {
  return { kind: 'delivered', answer: `${location}/${name}`, name };
}

export function untilStopped<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return untilAborted(work(), signal, () => new Error('The transfer was stopped.'));
}

/**
 * Runs `send`, which adds the names that it has delivered of `count` deliveries. A failure or an abort becomes the outcome of
 * the next delivery. After the last one it only cuts the tidying short, and must not have that delivery sent again.
 */
export async function outcomesOf(
  location: string,
  count: number,
  signal: AbortSignal,
  send: (delivered: string[]) => Promise<void>,
): Promise<Outcome[]> {
  const delivered: string[] = [];
  const failure: Outcome[] = [];
  try {
    await untilStopped(signal, () => send(delivered));
  } catch (error) {
    if (delivered.length < count) failure.push(outcomeOfError(error));
  }
  return [...delivered.map((name) => deliveredTo(location, name)), ...failure];
}
