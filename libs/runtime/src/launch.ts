import 'reflect-metadata';
import { createServer, type RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Module, type DynamicModule, type INestApplicationContext, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import type { Notifier } from '#alerts';
import { withReplaced } from '#config';
import { localFolder, openSpill } from '#connectors';
import { errorCode, errorText, FatalError, type Role } from '#core';
import { problemOf } from '#http';
import { connect, DueWatcher, recordProcess, startEmbedded, Store, workLeft, type ProcessEvent } from '#store';
import { tuneEngine } from './engine';
import { FrontHandler } from './front-handler';
import { Lifecycle } from './lifecycle';
import type { Log } from './log';
import { ProblemFilter, sendProblem } from './problem';
import { Reloader, type ConfigSource, type Revision } from './reloader';
import { serverPolicy, type RunPolicy } from './run-policy';
import { RuntimeModule } from './runtime.module';

/** Within the 30 s that Kubernetes allows by default. */
const SHUTDOWN_MS = 25_000;
const SHUTDOWN_WITHOUT_STORE_MS = 3000;
/** Longer than the idle time of common load balancers, so that they never reuse a connection that we are closing. */
const KEEP_ALIVE_MS = 75_000;
const NO_MEMORY_LIMIT =
  'The store has no maxmemory, so Millrace lets it use 1 GiB. If its machine or pod has less, it will be killed under ' +
  'load. Set maxmemory on the store, or store.memory to about half of what it has';

export interface LaunchOptions extends Revision {
  source: ConfigSource;
  roles: Role[];
  /** The Nest modules of its roles. */
  services: Type[];
  /** For the embedded store. */
  dataDir: string;
  /** Absent for `run --once`. */
  address?: { host: string; port: number };
  policy?: RunPolicy;
  log: Log;
}

export interface Launched {
  store: Store;
  lifecycle: Lifecycle;
  /** Absent without `notify`. */
  notifier?: Notifier;
  url?: string;
  /** Waits for as long as the store is away, and rejects for one that must not be used. */
  reached: Promise<void>;
  /** Rejects if the embedded store loses data for good. */
  failed: Promise<never>;
  /** Sets the services to work, once the store is reached. */
  start(): Promise<void>;
  /** Reads the configuration again. Call it after `start`. It never rejects. */
  reload(): Promise<unknown>;
  /** Finishes or hands back the work in hand, and leaves the store open. */
  finish(): Promise<void>;
  /** Finishes, and lets go of the store. */
  stop(): Promise<void>;
}

@Module({})
class ProcessModule {}

const NEST_OPTIONS = { logger: false, abortOnError: false } as const;

async function serve(root: DynamicModule, { host, port }: { host: string; port: number }, log: Log) {
  const { FastifyAdapter } = require('@nestjs/platform-fastify') as typeof import('@nestjs/platform-fastify');
  const serverFactory = (fastify: RequestListener) =>
    createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
      if (!front.handle?.(request, response)) fastify(request, response);
    }).on('checkContinue', (request, response) => {
      if (front.handle?.(request, response)) return;
      response.writeContinue();
      fastify(request, response);
    });
  const adapter = new FastifyAdapter({
    serverFactory,
    loggerInstance: log.child({}, { level: 'warn' }),
    forceCloseConnections: true,
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => sendProblem(reply, problemOf(error, log)),
    routerOptions: { maxParamLength: 300 },
  });
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, NEST_OPTIONS);
  const front = app.get(FrontHandler);
  await app.useGlobalFilters(new ProblemFilter(log)).init();
  try {
    await app.listen({ host, port, backlog: 4096 });
  } catch (error) {
    const cause =
      errorCode(error) === 'EADDRINUSE' ? 'the port is in use; choose another with --port' : errorText(error);
    throw new FatalError(`Cannot listen on ${host}:${port}: ${cause}.`);
  }
  const bound = (app.getHttpServer().address() as { port: number }).port;
  return { app, url: `http://${host.includes(':') ? `[${host}]` : host}:${bound}` };
}

async function reportRemoved(store: Store, log: Log, routes = store.routes): Promise<void> {
  const text = 'is not in the configuration. Its work waits until it is put back, named in `replaces`, or discarded';
  for (const status of await store.removedRoutes())
    log.warn({ route: status.name, left: workLeft(status) }, `This route ${text}`);
  for (const { name: route, destinations } of await Promise.all(routes.map((one) => one.status()))) {
    for (const [destination, { removed, pending, held }] of Object.entries(destinations))
      if (removed) log.warn({ route, destination, left: pending + held }, `This destination ${text}`);
  }
}

/** The code for alerts is loaded only where there is a channel. */
function openNotifier(
  { config, roles, address, log }: LaunchOptions,
  store: Store,
  url?: string,
): Notifier | undefined {
  if (Object.keys(config.notify).length === 0) return undefined;
  const { Notifier } = require('#alerts') as typeof import('#alerts');
  const ownUrl = roles.includes('gateway') ? url?.replace(/\/\/(0\.0\.0\.0|\[::\]):/, `//${hostname()}:`) : undefined;
  return new Notifier({ config, store, isServer: address !== undefined, ownUrl, log });
}

/** Serves /healthz at once, even while the store is away. */
export async function launch(options: LaunchOptions): Promise<Launched> {
  const { routes, digest, source, roles, services, dataDir, address, policy = serverPolicy, log } = options;
  const config = { ...options.config };
  tuneEngine(routes.length);
  const { url, sentinel, cluster, prefix } = config.store;
  const ownSpill = config.store.spill ? undefined : { path: join(dataDir, 'spill'), prefix };
  const embedded = url || sentinel || cluster ? undefined : await startEmbedded({ dataDir, spill: ownSpill, log });
  const spillAt = config.store.spill ?? (embedded && ownSpill && localFolder(ownSpill.path));
  const spill = spillAt && (await openSpill(spillAt));
  const connection = connect({ ...config.store, url: embedded?.url ?? url }, { log, disk: embedded });
  const letGo = async () => {
    await Promise.all([connection.close(), spill?.close()]);
    await embedded?.stop();
  };

  const parts = { config, routes: withReplaced(routes), connection, spill, log, policy };
  const root = { module: ProcessModule, imports: [RuntimeModule.register(parts), ...services] };
  let served: { app: INestApplicationContext; url?: string };
  try {
    served = address
      ? await serve(root, address, log)
      : { app: await NestFactory.createApplicationContext(root, NEST_OPTIONS) };
  } catch (error) {
    await letGo();
    throw error;
  }
  const [store, lifecycle] = [served.app.get(Store), served.app.get(Lifecycle)];
  await lifecycle.supervise(({ store, stopping }) => ({ start: () => new DueWatcher(store, log).start(stopping) }));
  let notifier = openNotifier(options, store, served.url);
  const own = () => ({
    roles,
    routes: store.routes.map(({ route }) => route.name),
    once: address ? undefined : (true as const),
  });
  const reloader = new Reloader(
    { config: options.config, routes, digest },
    { source, live: config, store, lifecycle, onChange, record, log },
  );
  let hasStarted = false;

  function record(event: Pick<ProcessEvent, 'kind' | 'version'>): Promise<void> {
    const servesAll = config.routes.every(({ name }) => store.route(name));
    const identity = { ...own(), ...(servesAll && { routes: undefined }), host: hostname(), pid: process.pid };
    return recordProcess(store.installation, { ...event, ...identity });
  }

  async function onChange(opened: string[]): Promise<void> {
    await notifier?.stop();
    if (lifecycle.closing) return;
    notifier = openNotifier({ ...options, config }, store, served.url);
    await notifier?.start();
    await reportRemoved(
      store,
      log,
      opened.flatMap((name) => store.route(name) ?? []),
    );
  }

  async function drain(): Promise<void> {
    await lifecycle.stop();
    if (hasStarted) await record({ kind: 'stop' });
    await store.processes.leave();
    await served.app.close();
  }

  let finished: Promise<void> | undefined;
  function finish(): Promise<void> {
    const waitMs = connection.ready ? SHUTDOWN_MS : SHUTDOWN_WITHOUT_STORE_MS;
    return (finished ??= Promise.race([drain(), sleep(waitMs, undefined, { ref: false })]));
  }

  async function stop(): Promise<void> {
    await Promise.all([finish(), notifier?.stop()]);
    await letGo();
  }

  async function start(): Promise<void> {
    await connection.opened;
    if (!embedded && connection.assumesMemoryLimit) log.warn(NO_MEMORY_LIMIT);
    await store.open();
    hasStarted = true;
    await record({ kind: 'start' });
    await notifier?.start();
    await lifecycle.start();
    if (address) await store.processes.onReloadRequest((reloadMs) => void reloader.answer(reloadMs));
    if (!lifecycle.closing) await store.processes.join(own(), digest);
    await reportRemoved(store, log);
  }

  const failed = embedded?.failed ?? new Promise<never>(() => undefined);
  return {
    store,
    lifecycle,
    notifier,
    url: served.url,
    reached: connection.opened,
    failed,
    start: () => reloader.after(start),
    reload: () => reloader.reload(),
    finish,
    stop,
  };
}
