import type { Due } from '#config';
import { counted } from '#core';
import { receivedSince, type DueState } from '../due/deadlines';
import { isoOf, type Facts, type Judge } from './trouble';

export const LATE = { id: 'late', kind: 'late', severity: 'critical', label: 'Late' } as const;

/** Such as `2027-01-04 06:00 Europe/Berlin`. */
function deadlineText(atMs: number, { timezone = 'UTC' }: Due): string {
  // Swedish writes a time as ISO 8601 does.
  return `${new Date(atMs).toLocaleString('sv', { timeZone: timezone }).replace(/:00$/, '')} ${timezone}`;
}

function shortfall({ base }: DueState, status: Facts['status']): string {
  const { messages, items } = receivedSince(base, status);
  return messages > 0 ? `${counted(messages, 'message')} came, with ${counted(items, 'item')}.` : 'Nothing has come.';
}

export const lateness: Judge = ({ status, route: { due }, figures: { due: state } }) => {
  if (!due || !state?.lateSinceMs) return [];
  const owed = due.minItems > 1 ? `${counted(due.minItems, 'item')} were` : 'A message was';
  const what = `${owed} due by ${deadlineText(state.lateSinceMs, due)}`;
  return [{ ...LATE, what, cause: shortfall(state, status), since: isoOf(state.lateSinceMs) }];
};
