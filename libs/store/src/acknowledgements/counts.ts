import { ACKNOWLEDGEMENT_STATES, type AcknowledgementState } from '#core';

type ByState = Record<AcknowledgementState, number>;

/** As `include/interchanges.lua` keeps them for a destination. `sinceMs` has the start of each trouble. */
export interface InterchangeFigures {
  open: Partial<ByState>;
  ever: Partial<ByState>;
  sinceMs: { rejected?: number; overdue?: number };
}

/** Those that are unresolved now, those accepted so far, and how many have `ever` entered each state. */
export type AcknowledgementCounts = ByState & { ever: ByState };

function filled(counts: Partial<ByState> = {}): ByState {
  return Object.fromEntries(ACKNOWLEDGEMENT_STATES.map((state) => [state, counts[state] ?? 0])) as ByState;
}

export function acknowledgementCounts(figures?: InterchangeFigures): AcknowledgementCounts {
  const ever = filled(figures?.ever);
  return { ...filled(figures?.open), accepted: ever.accepted, ever };
}
