import { Queue } from 'bullmq';
import { queueNames, queueSpec } from './jobs/queues';
import type { RouteStore } from './route-store';

/** The queues of the routes that this process works on. Two versions of a route share theirs. */
export class OpenQueues {
  private readonly byName = new Map<string, { queue: Queue; users: number }>();

  readonly named = (name: string): Queue | undefined => this.byName.get(name)?.queue;

  /** Makes those that are neither open nor `registered`. */
  open({ route, routeKeys }: RouteStore, registered?: (name: string) => Queue | undefined): void {
    for (const name of queueNames(route)) {
      const spec = queueSpec(routeKeys, name);
      const entry = this.byName.get(spec.name) ?? {
        queue: registered?.(spec.name) ?? new Queue(spec.name, spec).on('error', () => undefined),
        users: 0,
      };
      entry.users++;
      this.byName.set(spec.name, entry);
    }
  }

  async close({ route }: RouteStore): Promise<void> {
    const unused = queueNames(route).flatMap((name) => {
      const entry = this.byName.get(`${route.name}.${name}`);
      if (!entry || --entry.users > 0) return [];
      this.byName.delete(entry.queue.name);
      return entry.queue;
    });
    await Promise.all(unused.map((queue) => queue.close()));
  }
}
