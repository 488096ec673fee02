import { errorText, untilAborted } from '#core';
import type { Outcome } from './sender';

export const TAKEN_OVER = 'Another worker has taken over this delivery.';

export function nameInUse(name: string): Error {
  return new Error(`The name ${name} is in use. Delivery waits until it is free; "exists: suffix" would pick another.`);
}

/** Runs `send`, which adds the names that it has delivered, and turns a failure or an abort into the last outcome. */
export async function outcomesOf(
  location: string,
  signal: AbortSignal,
  send: (delivered: string[]) => Promise<void>,
): Promise<Outcome[]> {
  const delivered: string[] = [];
  const failure: Outcome[] = [];
  try {
    signal.throwIfAborted();
    await untilAborted(send(delivered), signal, () => new Error('The transfer was stopped.'));
  } catch (error) {
    failure.push({ kind: 'failed', answer: errorText(error) });
  }
  return [
    ...delivered.map((name): Outcome => ({ kind: 'delivered', answer: `${location}/${name}`, name })),
    ...failure,
  ];
}
