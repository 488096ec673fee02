import type { Overview, RouteDescription, RouteStatus } from '#api';
import { linkTo } from './address';
import { historyOf, nowMs, stillMs, total } from './history';
import { count, counted, duration, size } from './wording';

const STILL_MS = 15_000;
const REMOVED =
  'is no longer in the configuration. Put it back, name it in the "replaces" of another, or discard its work.';

/** Something that is stuck. */
export interface Trouble {
  route?: string;
  tone: 'bad' | 'warn';
  /** A word or two. */
  label: string;
  what: string;
  /** Absent where it has to be looked up, in the list that `causeIn` names. */
  cause?: string;
  causeIn?: 'dead' | 'held';
  link?: string;
  /** Work of a route or destination that is no longer configured. */
  removed?: { destination?: string; count: number };
}

function whyStill(route: RouteStatus): string {
  if (route.unassigned > 0) return 'Bulks wait to be batched. Check that the repository role is running.';
  if (total(route, 'sending') > 0) return 'A delivery is under way, and the receiver has not answered yet.';
  if (route.unsplit > 0) return 'Messages wait to be split. Check that the splitter role is running.';
  return "Batches wait for the destination's rate, or no process runs the delivery role.";
}

export function troublesOfRoute(route: RouteStatus, description?: RouteDescription): Trouble[] {
  const { name, backlog, heldBatches, dead } = route;
  const found: Trouble[] = [];
  const add = (tone: Trouble['tone'], label: string, what: string, more: Partial<Trouble>) =>
    found.push({ route: name, tone, label, what, link: linkTo.route(name), ...more });

  for (const [destination, status] of Object.entries(route.destinations)) {
    const { error, outage, retryAt, pending, held, removed, waitsFor } = status;
    const link = linkTo.waiting(name);
    if (removed) {
      const more = { cause: `The destination ${REMOVED}`, link, removed: { destination, count: pending + held } };
      add('warn', 'Work left', `${counted(pending + held, 'item')} for ${destination}`, more);
    } else if (waitsFor && pending > 0) {
      const cause = `It replaces ${waitsFor}, whose work goes first.`;
      add('warn', 'Waiting', `${counted(pending, 'item')} for ${destination}`, { cause, link });
    } else if (error && pending > 0 && backlog.items > 0) {
      const next = retryAt ? `, next try in ${duration(Math.max(1000, Date.parse(retryAt) - nowMs()))}` : '';
      const what = `${counted(pending, 'item')} waiting for ${destination}${next}`;
      add(outage ? 'bad' : 'warn', outage ? 'Receiver down' : 'Retrying', what, { cause: error, link });
    }
  }
  if (heldBatches > 0) {
    const what = `${counted(heldBatches, 'batch', 'batches')} held, with ${counted(total(route, 'held'), 'item')}`;
    add('bad', 'Held', what, { causeIn: 'held', link: linkTo.held(name) });
  }
  if (route.paused) {
    add('warn', 'Paused', `${counted(backlog.items, 'item')} waiting`, { cause: 'An operator has paused delivery.' });
  }
  const stoodMs = stillMs(historyOf(name));
  if (found.length === 0 && stoodMs >= STILL_MS) {
    add('warn', 'Not moving', `Nothing has moved for at least ${duration(stoodMs)}`, { cause: whyStill(route) });
  }
  for (const { subject, step, error, since } of route.problems) {
    const lasted = duration(Math.max(1000, nowMs() - Date.parse(since)));
    add('bad', 'Failing', `${subject}: ${step} has failed for ${lasted}`, { cause: error });
  }
  if (description && (backlog.items >= description.backlog.items || backlog.bytes >= description.backlog.bytes)) {
    const cause = `The backlog is at its limit, with ${count(backlog.items)} items in ${size(backlog.bytes)}.`;
    add('bad', 'Backlog full', 'Intake has stopped: files stay put and callers get 429', { cause });
  }
  if (dead > 0) add('warn', 'Dead letters', counted(dead, 'dead letter'), { causeIn: 'dead', link: linkTo.dead(name) });
  return found;
}

export function descriptionOf({ descriptions }: Overview, route: string): RouteDescription | undefined {
  return descriptions.find(({ name }) => name === route);
}

/** The worst first. */
export function troublesOf(overview: Overview): Trouble[] {
  const { usedBytes, limitBytes } = overview.store;
  const found = overview.routes.flatMap((route) => troublesOfRoute(route, descriptionOf(overview, route.name)));
  if (usedBytes > limitBytes * 0.9) {
    const what = `The store uses ${size(usedBytes)} of ${size(limitBytes)}`;
    const cause = 'Intake stops at the limit. Clear the backlog or dead letters, or raise store.memory.';
    found.unshift({ tone: 'bad', label: 'Store full', what, cause });
  }
  for (const route of overview.removedRoutes) {
    const left = route.unsplit + route.unassigned + route.dead + total(route, 'pending') + total(route, 'held');
    const what = `${counted(left, 'item or message', 'items and messages')} left in the store`;
    const cause = `The route ${REMOVED}`;
    found.push({ route: route.name, tone: 'warn', label: 'Work left', what, cause, removed: { count: left } });
  }
  // Dead letters hold up no other work.
  const urgency = ({ tone, causeIn }: Trouble) => (tone === 'bad' ? 2 : causeIn === 'dead' ? 0 : 1);
  return found.sort((one, other) => urgency(other) - urgency(one));
}
