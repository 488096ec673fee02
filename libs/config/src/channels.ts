import type { Channel, Route } from './config';

/** Whether a channel is told of a route. One that is replaced goes with its successor. */
export function covers({ routes }: Channel, route: Route): boolean {
  return routes?.includes(route.replacedBy ?? route.name) ?? true;
}
