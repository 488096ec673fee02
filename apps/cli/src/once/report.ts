import type { Route } from '#config';
import type { DestinationStatus, RouteStatus } from '#store';
import { asText, counted, drawProgress } from '../terminal';

const REDRAW_MS = 100;

function total(statuses: RouteStatus[], figure: (status: RouteStatus) => number): number {
  return statuses.reduce((sum, status) => sum + figure(status), 0);
}

/** Keeps a line on the terminal that shows how far the run has got. */
export function progressLine(before: RouteStatus[]): (now: RouteStatus[]) => void {
  let drawnMs = 0;
  return (now) => {
    if (Date.now() - drawnMs < REDRAW_MS) return;
    drawnMs = Date.now();
    const grown = (figure: (status: RouteStatus) => number) => total(now, figure) - total(before, figure);
    const messages = grown((status) => status.messages);
    const items = grown((status) => status.items);
    const delivered = grown(({ destinations }) =>
      Object.values(destinations).reduce((sum, to) => sum + to.delivered, 0),
    );
    const dead = grown((status) => status.deadEver);
    const ends = `${delivered.toLocaleString('en')} delivered, ${dead.toLocaleString('en')} dead`;
    drawProgress(`${counted(messages, 'message')}, ${counted(items, 'item')}, ${ends}`);
  };
}

function destinationLine(
  name: string,
  now: DestinationStatus,
  before: DestinationStatus | undefined,
  noun: string,
): string {
  const { delivered, batches, held, pending, error, removed } = now;
  const parts = [
    `${counted(delivered - (before?.delivered ?? 0), noun)} delivered`,
    `${counted(batches - (before?.batches ?? 0), 'batch', 'batches')} sealed`,
    held > 0 && `${counted(held, noun)} held`,
    pending > 0 && `${counted(pending, noun)} left queued${error ? ` (${error})` : ''}`,
    removed && 'no longer in the configuration',
  ];
  return `  to ${name}: ${parts.filter(Boolean).join(', ')}`;
}

/** What a run did, and whether it did all of it. */
export function summarize(
  before: RouteStatus[],
  after: RouteStatus[],
  leftBehind: string[],
  routes: Route[],
): { lines: string[]; clean: boolean } {
  let clean = leftBehind.length === 0;
  const lines = after.flatMap((now, at) => {
    const was = before[at] as RouteStatus;
    const grown = (name: 'messages' | 'items' | 'dropped' | 'duplicates' | 'deadEver') => now[name] - was[name];
    const destinations = Object.entries(now.destinations);
    const { to = [] } = routes.find(({ name }) => name === now.name) ?? {};
    const nounOf = (name: string) => (to.find((one) => one.name === name)?.acknowledges ? 'acknowledgement' : 'item');
    const queued = now.unsplit + now.unassigned + now.inFlight > 0;
    const stuck = destinations.some(
      ([name, { pending, held }]) => pending > 0 || held > (was.destinations[name]?.held ?? 0),
    );
    clean &&= grown('deadEver') === 0 && !queued && !stuck;
    const parts = [
      counted(grown('messages'), 'message'),
      counted(grown('items'), 'item'),
      grown('dropped') > 0 && `${grown('dropped').toLocaleString('en')} dropped`,
      grown('duplicates') > 0 && counted(grown('duplicates'), 'duplicate'),
      grown('deadEver') > 0 && counted(grown('deadEver'), 'dead letter'),
      queued && `${counted(Math.max(now.unsplit, now.inFlight, 1), 'message')} left queued`,
      now.paused && 'paused',
    ];
    return [
      `${now.name}: ${parts.filter(Boolean).join(', ')}`,
      ...destinations.map(([name, status]) => destinationLine(name, status, was.destinations[name], nounOf(name))),
      ...now.problems.map(({ subject, step, error }) => `  ${subject}: ${step} failed: ${error}`),
      ...now.troubles.flatMap(({ kind, what, cause }) => (kind === 'late' ? `  late: ${what}. ${cause}` : [])),
      ...now.troubles.flatMap(({ kind, what }) => (kind === 'rejected' || kind === 'overdue' ? `  ${what}` : [])),
    ];
  });
  return { lines: [...lines, ...leftBehind].map(asText), clean };
}
