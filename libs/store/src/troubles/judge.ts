import { TROUBLE_KINDS } from '#core';
import { badAnswers } from './answers';
import { deadLetters, fullBacklog, problems } from './intake';
import { lateness } from './late';
import { pauses, replacements } from './pauses';
import { failingReceivers, heldBatches } from './receivers';
import { removedDestinations } from './removed';
import { missingRoles } from './roles';
import { stalledSplitting, unansweredDeliveries } from './stalls';
import type { Facts, Judge, Trouble } from './trouble';

const JUDGES: Judge[] = [
  missingRoles,
  failingReceivers,
  heldBatches,
  problems,
  lateness,
  badAnswers,
  unansweredDeliveries,
  stalledSplitting,
  fullBacklog,
  removedDestinations,
  replacements,
  pauses,
  deadLetters,
];

function rankOf({ severity, kind }: Trouble): number {
  return (severity === 'critical' ? 0 : TROUBLE_KINDS.length) + TROUBLE_KINDS.indexOf(kind);
}

/** The worst first. */
export function judge(given: Omit<Facts, 'destinations'>): Trouble[] {
  const destinations = Object.entries(given.status.destinations)
    .filter(([, { removed }]) => !removed)
    .map(([name, status]) => Object.assign({ name, sealedItems: 0 }, given.figures.destinations[name], status));
  const facts = { ...given, destinations };
  return JUDGES.flatMap((find) => find(facts)).sort((one, other) => rankOf(one) - rankOf(other));
}
