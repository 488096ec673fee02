import { BullModule, getQueueToken } from '@nestjs/bullmq';
import { Module, type DynamicModule } from '@nestjs/common';
import type { Queue } from 'bullmq';
import type { Config, Route } from '#config';
import type { Spill } from '#connectors';
import { queueSpecs, Store, type Connection } from '#store';
import { FrontHandler } from './front-handler';
import { HealthController } from './health.controller';
import { Lifecycle } from './lifecycle';
import type { Log } from './log';
import { MetricsController } from './metrics/metrics.controller';
import type { RunPolicy } from './run-policy';
import { CONFIG, LOG } from './tokens';

/** Nest's time to resolve providers grows with the square of their number. The store opens the other routes' queues. */
const MOST_REGISTERED = 50;

export interface RuntimeParts {
  config: Config;
  /** Those that this process serves. */
  routes: Route[];
  connection: Connection;
  spill?: Spill;
  log: Log;
  policy: RunPolicy;
}

@Module({ controllers: [HealthController, MetricsController] })
export class RuntimeModule {
  static register({ config, routes, connection, spill, log, policy }: RuntimeParts): DynamicModule {
    const { prefix } = config.store;
    const specs = queueSpecs(connection, prefix, routes.slice(0, MOST_REGISTERED));
    const useFactory = (...queues: Queue[]) => {
      // The store's own connection reports an outage, once.
      const byName = new Map(queues.map((queue) => [queue.name, queue.on('error', () => undefined)]));
      const queueNamed = (name: string) => byName.get(name);
      return new Store(routes, config.routes, { connection, prefix, spill, queueNamed, log });
    };
    return {
      module: RuntimeModule,
      global: true,
      imports: [BullModule.registerQueue(...specs)],
      providers: [
        { provide: Store, useFactory, inject: specs.map(({ name }) => getQueueToken(name)) },
        { provide: Lifecycle, useFactory: (store: Store) => new Lifecycle(store, policy, log), inject: [Store] },
        { provide: CONFIG, useValue: config },
        { provide: LOG, useValue: log },
        FrontHandler,
      ],
      exports: [Store, Lifecycle, CONFIG, LOG, FrontHandler],
    };
  }
}
