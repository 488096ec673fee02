import { counted } from '#core';
import { isoOf, type Judge, type Trouble } from './trouble';

export function receiverDown(destination: string): Omit<Trouble, 'what'> {
  return { id: `outage:${destination}`, kind: 'outage', severity: 'critical', label: 'Receiver down', destination };
}

export function heldFor(destination: string): Omit<Trouble, 'what'> {
  return { id: `held:${destination}`, kind: 'held', severity: 'critical', label: 'Held', destination };
}

/** An outage outlasts a pause, since nothing has shown that the receiver is back. */
export const failingReceivers: Judge = (facts) =>
  facts.destinations.flatMap((destination): Trouble | [] => {
    const { name, outage, error, paused, sealedItems, held, sending, nextMs, failingSinceMs } = destination;
    const what = `${counted(sealedItems + held, 'item')} waiting for ${name}`;
    const shared = { what, cause: error, destination: name, since: isoOf(failingSinceMs) };
    if (outage && sealedItems + held > 0) return { ...receiverDown(name), ...shared };
    const isRetried = error !== undefined && !paused && (sending > 0 || nextMs !== undefined);
    return isRetried
      ? { id: `retrying:${name}`, kind: 'retrying', severity: 'warning', label: 'Retrying', ...shared }
      : [];
  });

export const heldBatches: Judge = (facts) =>
  facts.destinations
    .filter(({ held }) => held > 0)
    .map(({ name, held, heldBatches = 0 }) => ({
      ...heldFor(name),
      what: `${counted(heldBatches, 'batch', 'batches')} held for ${name}, with ${counted(held, 'item')}`,
    }));
