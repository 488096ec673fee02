import { counted } from '#core';
import type { Judge, Trouble } from './trouble';

const WORK_LEFT = { kind: 'removed', severity: 'warning', label: 'Work left' } as const;
const IS_REMOVED =
  'is no longer in the configuration. Put it back, name it in the "replaces" of another, or discard its work.';

export const removedDestinations: Judge = ({ status }) =>
  Object.entries(status.destinations)
    .filter(([, { removed }]) => removed)
    .map(([name, { pending, held }]) => ({
      id: `removed:${name}`,
      ...WORK_LEFT,
      what: `${counted(pending + held, 'item')} for ${name}`,
      cause: `The destination ${IS_REMOVED}`,
      destination: name,
    }));

/** Nothing works on a route that is no longer configured, so it has no other trouble. */
export function removedRoute(workLeft: number): Trouble[] {
  const what = `${counted(workLeft, 'item or message', 'items and messages')} left in the store`;
  return workLeft > 0 ? [{ id: 'removed', ...WORK_LEFT, what, cause: `The route ${IS_REMOVED}` }] : [];
}
