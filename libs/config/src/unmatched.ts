import { acknowledgeWithinOf } from '#formats';
import type { Route } from './config';

/** Whether an acknowledgement that matches nothing is an ordinary item of `route`, among all `routes`. */
export function passesUnmatched({ read, to }: Route, routes: Route[]): boolean {
  const awaitsAny = () => routes.some((route) => route.to.some(({ write }) => acknowledgeWithinOf(write)));
  return to.length > 0 && ((read.passUnmatched as boolean | undefined) ?? !awaitsAny());
}
