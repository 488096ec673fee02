import { sleepUnlessAborted, steadyNow } from '#core';
import type { RouteStore } from '#store';

const LOOK_MS = 100;
const STORE_WAIT_MS = 3000;

/** The route's reply destination, if its `next` version does not send for it, or it has none. */
export function removedReplyDestination({ route }: RouteStore, next?: RouteStore): string | undefined {
  const destination = route.reply?.destination;
  return next?.destinations.some(({ name }) => name === destination) ? undefined : destination;
}

/** Resolves once no request is left for that destination, or no caller can still be waiting. */
export async function lastReplies(store: RouteStore, destination: string, shutdown: AbortSignal): Promise<void> {
  const endMs = steadyNow() + (store.route.reply?.timeout ?? 0);
  while (!shutdown.aborted && steadyNow() < endMs) {
    const status = await store.status(AbortSignal.timeout(STORE_WAIT_MS)).catch(() => undefined);
    if (status && status.unsplit + status.unassigned + (status.destinations[destination]?.pending ?? 0) === 0) return;
    await sleepUnlessAborted(LOOK_MS, shutdown);
  }
}
