// The server judges what is a trouble. This only adds where each one leads in the console.

import type * as Api from '#api';
import { filterOfCount, isTrouble } from './acknowledgements';
import { linkTo } from './address';
import { total } from './live-figures';

export interface Trouble extends Api.Trouble {
  /** Absent for a trouble of the store or of an alert channel. */
  route?: string;
  tone: 'bad' | 'warn';
  link?: string;
  /** When its receiver is next tried. */
  retryAt?: string;
  /** How much work a route or destination has that is no longer configured. */
  left?: number;
}

export function toneOf({ severity }: Api.Trouble): Trouble['tone'] {
  return severity === 'critical' ? 'bad' : 'warn';
}

function linkOf(route: string, { kind, destination }: Api.Trouble, to?: Api.DestinationStatus): string {
  if (kind === 'rejected' || kind === 'overdue') {
    const state = to?.acknowledgements?.[kind] === 0 ? 'partial' : kind;
    return linkTo.acknowledgements({ route, ...filterOfCount(state) });
  }
  if (kind === 'dead' || kind === 'held') return linkTo[kind](route);
  return destination === undefined ? linkTo.route(route) : linkTo.waiting(route);
}

export function troublesOfRoute({ name, troubles, destinations }: Api.RouteStatus): Trouble[] {
  return troubles.map((trouble) => {
    const to = trouble.destination === undefined ? undefined : destinations[trouble.destination];
    return {
      ...trouble,
      route: name,
      tone: toneOf(trouble),
      link: linkOf(name, trouble, to),
      retryAt: ['outage', 'retrying'].includes(trouble.kind) && !to?.paused ? to?.retryAt : undefined,
      left: to?.removed && !isTrouble(trouble.kind) ? to.pending + to.held : undefined,
    };
  });
}

function troublesOfRemoved(route: Api.RouteStatus): Trouble[] {
  const left = route.unsplit + route.unassigned + route.dead + total(route, 'pending') + total(route, 'held');
  return route.troubles.map((trouble) => ({ ...trouble, route: route.name, tone: toneOf(trouble), left }));
}

export function descriptionOf({ descriptions }: Api.Overview, route: string): Api.RouteDescription | undefined {
  return descriptions.find(({ name }) => name === route);
}

/** The worst first. */
export function troublesOf({ troubles, routes, removedRoutes }: Api.Overview): Trouble[] {
  // Dead letters hold up no other work.
  const urgency = ({ tone, kind }: Trouble) => (tone === 'bad' ? 2 : kind === 'dead' ? 0 : 1);
  return [
    ...troubles.map((trouble): Trouble => ({ ...trouble, tone: toneOf(trouble) })),
    ...routes.flatMap((route) => troublesOfRoute(route)),
    ...removedRoutes.flatMap(troublesOfRemoved),
  ].sort((one, other) => urgency(other) - urgency(one));
}
