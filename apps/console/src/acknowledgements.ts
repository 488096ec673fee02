import type { Acknowledgement, RouteStatus } from '#api';
import { count } from './wording';

export type State = Acknowledgement['state'];
export type Counts = Record<State, number>;

/** In the order in which they are shown. */
export const STATES: Record<State, string> = {
  overdue: 'Overdue',
  rejected: 'Rejected',
  partial: 'Partial',
  awaited: 'Awaited',
  accepted: 'Accepted',
};
export const STATE_NAMES = Object.keys(STATES) as State[];

/** Whether an operator can send such an interchange again, or dismiss it. */
export function isTrouble(state: string | undefined): boolean {
  return state === 'overdue' || state === 'rejected' || state === 'partial';
}

export function awaitsAnswers({ destinations }: RouteStatus): boolean {
  return Object.values(destinations).some(({ acknowledgements }) => acknowledgements);
}

export function countsOf(routes: RouteStatus[]): Counts {
  const all = routes.flatMap(({ destinations }) =>
    Object.values(destinations).flatMap((to) => to.acknowledgements ?? []),
  );
  return Object.fromEntries(
    STATE_NAMES.map((state) => [state, all.reduce((sum, one) => sum + one[state], 0)]),
  ) as Counts;
}

/** Lists what the count of that state counts, which leaves out the resolved ones. */
export function filterOfCount(state: State) {
  return { state, open: state === 'accepted' ? undefined : 'true' };
}

export function documentsOf({ state, count: all, rejected }: Acknowledgement): string {
  if (state !== 'partial') return count(all);
  return `${rejected === undefined ? 'some' : count(rejected)} of ${count(all)} rejected`;
}
