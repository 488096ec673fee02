import { counted } from '#core';
import type { Judge } from './trouble';

export const pauses: Judge = (facts) => {
  const { paused, backlog } = facts.status;
  const shared = { kind: 'paused', severity: 'warning', label: 'Paused' } as const;
  if (paused) {
    const what = `${counted(backlog.items, 'item')} waiting`;
    return [{ id: 'paused', ...shared, what, cause: 'An operator has paused delivery.' }];
  }
  return facts.destinations
    .filter((destination) => destination.paused)
    .map(({ name, sealedItems }) => ({
      id: `paused:${name}`,
      ...shared,
      what: `${counted(sealedItems, 'item')} waiting for ${name}`,
      cause: `An operator has paused delivery to ${name}.`,
      destination: name,
    }));
};

export const replacements: Judge = (facts) =>
  facts.destinations
    .filter(({ waitsFor, pending }) => waitsFor && pending > 0)
    .map(({ name, pending, waitsFor }) => ({
      id: `waiting:${name}`,
      kind: 'waiting',
      severity: 'warning',
      label: 'Waiting',
      what: `${counted(pending, 'item')} for ${name}`,
      cause: `It replaces ${waitsFor}, whose work goes first.`,
      destination: name,
    }));
