import { isMailbox } from '#connectors';
import { counted, ROLES, type Role } from '#core';
import { isoOf, type Facts, type Judge, type Trouble } from './trouble';

/** Longer than a restart takes. */
const MISSING_AFTER_MS = 15_000;

/** What stands still without a role: a text, false if nothing does yet, or undefined if the route needs no such role. */
const HELD_UP: Record<Role, (facts: Facts) => string | false | undefined> = {
  gateway: ({ route }) =>
    !route.replacedBy && !route.from.every(isMailbox) ? 'Senders cannot hand in messages' : undefined,
  poller: ({ route }) =>
    !route.replacedBy && route.from.some(isMailbox) ? 'No files are taken from its mailboxes' : undefined,
  splitter: ({ status: { unsplit } }) => unsplit > 0 && `${counted(unsplit, 'message')} waiting to be split`,
  repository: ({ status: { unassigned, openBatches }, figures }) =>
    unassigned > 0
      ? `${counted(figures.route.unassignedItems ?? 0, 'item')} waiting to be batched`
      : openBatches > 0 && `${counted(openBatches, 'open batch', 'open batches')} cannot be sealed`,
  delivery(facts) {
    const items = facts.destinations.reduce((sum, { paused, sealedItems }) => sum + (paused ? 0 : sealedItems), 0);
    return items > 0 && `${counted(items, 'item')} waiting to be delivered`;
  },
};

export const missingRoles: Judge = (facts) =>
  ROLES.flatMap((role): Trouble | [] => {
    const presence = facts.presence[role];
    if (!presence || presence.isServed || presence.forMs < MISSING_AFTER_MS) return [];
    const heldUp = HELD_UP[role](facts);
    if (heldUp === undefined) return [];
    return {
      id: `unserved:${role}`,
      kind: 'unserved',
      severity: heldUp ? 'critical' : 'warning',
      label: `No ${role}`,
      what: heldUp || 'The role is missing, but holds no work up yet',
      cause: `No process runs the ${role} role for this route. Start one with "millrace run --role ${role}".`,
      since: isoOf(presence.sinceMs),
    };
  });
