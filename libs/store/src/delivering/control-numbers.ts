import type { Connection } from '../connection/connection';
import { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

export interface NumbersWanted {
  batch: string;
  /** Names the sender and receiver. */
  series: string;
  count: number;
  lowest: number;
}

/** EDI control numbers, counted for each sender and receiver over all routes. On a cluster they lie on one shard. */
export class ControlNumbers {
  private readonly routeKeys: RouteKeys;

  constructor(connection: Connection, prefix: string) {
    // No route's name starts with an underscore.
    this.routeKeys = new RouteKeys(connection, prefix, '_control-numbers');
  }

  /**
   * Gives a batch of the route in `batchRouteKeys` its numbers, and resolves with the first once it is on disk.
   * The counter and the batch may lie on two shards, so the counter remembers what it gave until the batch has it.
   */
  async assign(batchRouteKeys: RouteKeys, take: NumbersWanted): Promise<number> {
    const options = { durable: true };
    const { first } = await this.routeKeys.run(scripts.controlNumbers, { take }, options);
    const input = { id: take.batch, control: first as number };
    const { control } = await batchRouteKeys.run(scripts.numberBatch, input, options);
    this.routeKeys.command('del', `taken:${take.batch}`).catch(() => undefined);
    return control;
  }

  /** Makes each series go on after the number given, unless it is further already. */
  async raise(raise: [series: string, last: number][]): Promise<void> {
    await this.routeKeys.run(scripts.controlNumbers, { raise }, { durable: true });
  }
}
