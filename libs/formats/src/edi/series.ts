import { z } from 'zod';

/** Names the control numbers that interchanges between these two draw from. */
export function seriesBetween(sender: string, receiver: string): string {
  return JSON.stringify([sender, receiver]);
}

export function startAtSetting(maxControl: number): z.ZodOptional<z.ZodInt> {
  return z
    .int()
    .min(1)
    .max(maxControl)
    .optional()
    .describe('The lowest control number for this sender and receiver. It never lowers their counter.');
}

/** The `startAt` of a destination's `write` settings, and its series where they name both sender and receiver. */
export function startAtOf(write: object): { startAt: number; series?: string } {
  const { envelope = {} } = write as { envelope?: { sender?: string; receiver?: string; startAt?: number } };
  const { sender, receiver, startAt = 1 } = envelope;
  return { startAt, series: sender && receiver && seriesBetween(sender, receiver) };
}
