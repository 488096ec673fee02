import { BullModule, getQueueToken } from '@nestjs/bullmq';
import { Module, type DynamicModule } from '@nestjs/common';
import type { Queue } from 'bullmq';
import type { Config, Route } from '#config';
import type { Spill } from '#connectors';
import { queueSpecs, Store, type Connection } from '#store';
import { HealthController } from './health.controller';
import type { Log } from './log';
import { MetricsController } from './metrics/metrics.controller';
import { Runtime } from './runtime';

export interface RuntimeParts {
  config: Config;
  /** Those that this process serves. */
  routes: Route[];
  connection: Connection;
  spill?: Spill;
  log: Log;
  once: boolean;
}

@Module({ controllers: [HealthController, MetricsController] })
export class RuntimeModule {
  static register({ config, routes, connection, spill, log, once }: RuntimeParts): DynamicModule {
    const { prefix } = config.store;
    const specs = queueSpecs(connection, prefix, routes);
    const useFactory = (...queues: Queue[]) => {
      // The store's own connection reports an outage, once.
      const byName = new Map(queues.map((queue) => [queue.name, queue.on('error', () => undefined)]));
      const queueNamed = (name: string) => byName.get(name);
      return new Runtime(
        config,
        new Store(routes, config.routes, { connection, prefix, spill, queueNamed, log }),
        log,
        once,
      );
    };
    return {
      module: RuntimeModule,
      global: true,
      imports: [BullModule.registerQueue(...specs)],
      providers: [{ provide: Runtime, useFactory, inject: specs.map(({ name }) => getQueueToken(name)) }],
      exports: [Runtime],
    };
  }
}
