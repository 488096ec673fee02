import { isDeepStrictEqual } from 'node:util';
import type { Config, Route } from '#config';
import { errorText, Mutex, UsageError } from '#core';
import type { ProcessEvent, ReloadResult, Store } from '#store';
import type { Lifecycle } from './lifecycle';
import type { Log } from './log';
import { tally } from './metrics/tally';

/** The configuration as it was read at one time. */
export interface Revision {
  /** A route that is as it was in the revision that runs is the same object. */
  config: Config;
  /** Those that this process serves. */
  routes: Route[];
  /** Of the files' content. It is not for showing, since they may hold secrets. */
  digest: string;
  /** Called once nothing speaks against it, before its routes are opened. */
  onAccept?(): unknown;
}

export interface ConfigSource {
  /** Reads the configuration again, and gives it to `apply`. Rejects with a line for each error. */
  read(apply: (revision: Revision) => Promise<void>): Promise<void>;
}

interface Parts {
  source: ConfigSource;
  /** What the services have been given. */
  live: Config;
  store: Store;
  lifecycle: Lifecycle;
  /** Called after a reload that has changed something, with the names of the routes that it has opened. */
  onChange(opened: string[]): Promise<void>;
  record(event: Pick<ProcessEvent, 'kind' | 'version'>): Promise<void>;
  log: Log;
}

function requireSameStore(before: Config['store'], after: Config['store']): void {
  const names = Object.keys({ ...before, ...after }) as (keyof Config['store'])[];
  const errors = names
    .filter((name) => !isDeepStrictEqual(before[name], after[name]))
    .map((name) => `store.${name} cannot change while Millrace runs. Restart it, or put the setting back.`);
  if (errors.length > 0) throw new UsageError(errors.join('\n'));
}

function differences(before: Route[], after: Route[]): Record<'added' | 'changed' | 'removed', string[]> {
  const [earlier, later] = [new Map(before.map((one) => [one.name, one])), new Set(after.map(({ name }) => name))];
  return {
    added: [...later].filter((name) => !earlier.has(name)),
    changed: after.flatMap((route) => ((earlier.get(route.name) ?? route) === route ? [] : route.name)),
    removed: [...earlier.keys()].filter((name) => !later.has(name)),
  };
}

/** Brings a running process to the configuration that its files now give, one reload at a time. */
export class Reloader {
  private readonly mutex = new Mutex();
  private waiting?: Promise<ReloadResult>;
  private refusal?: { errors: string[]; since: string };

  constructor(
    private running: Revision,
    private readonly parts: Parts,
  ) {}

  /** No reload begins before `start` has ended. */
  after(start: () => Promise<void>): Promise<void> {
    return this.mutex.run(start);
  }

  /** The files are read after this call. Calls that wait for a reload under way share the next. It never rejects. */
  reload(): Promise<ReloadResult> {
    return (this.waiting ??= this.mutex.run(() => {
      this.waiting = undefined;
      return this.attempt();
    }));
  }

  /** For a request that came through the store, where its result is left. */
  async answer(reloadMs: number): Promise<void> {
    const result = await this.reload();
    await this.parts.store.processes.update({ answer: { reloadMs, result } });
  }

  private async attempt(): Promise<ReloadResult> {
    const before = this.running;
    try {
      await this.parts.source.read((revision) => this.apply(revision));
    } catch (error) {
      return this.refuse(errorText(error).split('\n'));
    }
    const { store, log } = this.parts;
    const { config, routes, digest } = this.running;
    const changes = differences(before.routes, routes);
    const isSame = digest === before.digest && Object.values(changes).every((names) => names.length === 0);
    this.refusal = undefined;
    await store.processes.update({ routes: store.routes.map(({ route }) => route.name), refusal: undefined }, digest);
    const { version } = store.processes;
    if (isSame) {
      log.info({ version }, 'Reloaded the configuration, which has not changed');
      return { outcome: 'unchanged', ...changes };
    }
    for (const warning of config.warnings) if (!before.config.warnings.includes(warning)) log.warn(warning);
    await this.parts
      .onChange([...changes.added, ...changes.changed])
      .catch((err: unknown) => log.error({ err }, 'Could not finish the reload'));
    await this.parts.record({ kind: 'reloaded', version });
    log.info({ version, ...changes }, `Reloaded the configuration, as version ${version}`);
    return { outcome: 'reloaded', ...changes };
  }

  private async apply(revision: Revision): Promise<void> {
    const { live, lifecycle, store } = this.parts;
    const { config, routes } = revision;
    requireSameStore(live.store, config.store);
    revision.onAccept?.();
    const server = isDeepStrictEqual(live.server, config.server) ? live.server : config.server;
    await lifecycle.change(routes, config.routes, () => Object.assign(live, config, { server }));
    tally.keepOnly(
      ({ route, destination }) => !!store.route(route)?.destinations.some(({ name }) => name === destination),
    );
    this.running = revision;
  }

  private async refuse(errors: string[]): Promise<ReloadResult> {
    const { store, log, lifecycle } = this.parts;
    if (!lifecycle.closing) {
      const isNews = !isDeepStrictEqual(errors, this.refusal?.errors);
      this.refusal = { errors, since: this.refusal?.since ?? new Date().toISOString() };
      await store.processes.update({ refusal: this.refusal });
      if (isNews) await this.parts.record({ kind: 'refused' });
      log.error({ errors }, `Refused the configuration, and the one before runs on: ${errors.join(' ')}`);
    }
    return { outcome: 'refused', errors };
  }
}
