import { describeSource, pushUseOf, type Listener, type PushContext, type Source } from '#connectors';
import { shortHash, type StoreAwayError } from '#core';
import type { RouteContext, RouteWorker } from '#runtime';
import { GroupCommitter, StoredReplies } from '#store';
import type { EndpointRouter } from './endpoint-router';

/** Runs those of a route's sources that push. */
export class RouteSources implements RouteWorker {
  private readonly listeners: Listener[] = [];
  private readonly partitions: GroupCommitter[] = [];
  private readonly closed = new AbortController();

  private constructor(
    private readonly context: RouteContext,
    private readonly router: EndpointRouter,
    private readonly unavailable: () => StoreAwayError | undefined,
  ) {}

  static async open(
    context: RouteContext,
    router: EndpointRouter,
    unavailable: () => StoreAwayError | undefined,
  ): Promise<RouteSources> {
    const sources = new RouteSources(context, router, unavailable);
    const { from, replacedBy } = context.store.route;
    for (const source of replacedBy ? [] : from) {
      const listener = await pushUseOf(source)?.open(source, sources.contextFor(source));
      if (listener) sources.listeners.push(listener);
    }
    return sources;
  }

  /** Its endpoints take the place of any that have the same paths. */
  serve(): void {
    for (const endpoint of this.endpoints) this.router.add(endpoint);
  }

  async start(): Promise<void> {
    await Promise.all(this.listeners.map(async (listener) => listener.start?.()));
    this.serve();
  }

  async drain(shutdown: AbortSignal): Promise<void> {
    for (const endpoint of this.endpoints) this.router[shutdown.aborted ? 'close' : 'remove'](endpoint);
    await Promise.all(this.listeners.map((listener) => this.close(listener, shutdown)));
    await this.writesEnded();
    this.closed.abort();
  }

  private get endpoints() {
    return this.listeners.flatMap(({ endpoints = [] }) => endpoints);
  }

  private async close(listener: Listener, shutdown: AbortSignal): Promise<void> {
    // Callers whose requests are being written must be among those for whose replies the listener then waits.
    if (listener.endpoints) await this.writesEnded();
    await listener.close?.(shutdown);
  }

  private writesEnded(): Promise<unknown> {
    return Promise.all(this.partitions.map((partition) => partition.idle()));
  }

  private contextFor(source: Source): PushContext {
    const { store, log } = this.context;
    const { name, read, rate, backlog, reply } = store.route;
    const replies = reply && new StoredReplies(store.routeKeys, reply.timeout, this.closed.signal);
    const subject = `source ${source.name}`;
    return {
      route: { name, isRaw: read.format === 'raw', rate, backlogItems: backlog.items, replies },
      log,
      unavailable: this.unavailable,
      report: (step, cause) =>
        cause === undefined ? store.problems.clear(subject, step) : store.problems.report(subject, step, cause),
      partition: (options = {}) => {
        const own = options.name ?? describeSource(source, name);
        const line = own === '' ? source.kind : `${source.kind}:${shortHash(own, 12)}`;
        const partition = new GroupCommitter(store, { line, source: source.name, reply: options.reply });
        this.partitions.push(partition);
        return partition;
      },
    };
  }
}
