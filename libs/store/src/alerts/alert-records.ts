import type { RouteKeys } from '../scripting/route-keys';
import { LuaScript } from '../scripting/script';
import { swapRecord } from '../scripting/swap-record';
import { AlertQueue, type ChannelService } from './alert-queue';
import { ChannelFailures } from './channel-failures';

/** Longer than the time between two runs of a monthly `run --once`. */
const LIFE_MS = 40 * 86_400_000;

export interface Turn {
  /** This process is to look at the routes now. */
  hasTurn: boolean;
  /** The address that a gateway last gave. */
  consoleUrl?: string;
  now: number;
}

const takeTurn = new LuaScript<{ peers: string; everyMs: number; consoleUrl?: string; lifeMs: number }, Turn>(
  __dirname,
  'take-turn',
);

/** A channel's record as it was read. */
export interface ChannelRecord<Value> {
  value: Value | undefined;
  /** False, with no effect, if the record has changed since. */
  replace(value: Value): Promise<boolean>;
}

/** What all processes share about alerts. */
export class AlertRecords {
  readonly failures: ChannelFailures;

  constructor(
    private readonly routeKeys: RouteKeys,
    /** The same in the processes that have the same routes and channels. */
    private readonly peers: string,
  ) {
    this.failures = new ChannelFailures(routeKeys);
  }

  /** One of the peers gets the turn every `everyMs`. */
  takeTurn(everyMs: number, consoleUrl: string | undefined): Promise<Turn> {
    return this.routeKeys.run(takeTurn, { peers: this.peers, everyMs, consoleUrl, lifeMs: LIFE_MS });
  }

  /** Its worker starts at once. */
  openQueue(channels: number, service: ChannelService): AlertQueue {
    return new AlertQueue(this.routeKeys, channels, service);
  }

  async read<Value extends object>(channel: string): Promise<ChannelRecord<Value>> {
    const key = `channel:${channel}`;
    const [stored] = await Promise.all([
      this.routeKeys.command<string | null>('get', key),
      this.routeKeys.command('pexpire', key, [LIFE_MS]),
    ]);
    const text = stored ?? undefined;
    return {
      value: text === undefined ? undefined : (JSON.parse(text) as Value),
      replace: (value) => swapRecord(this.routeKeys, { key, lifeMs: LIFE_MS }, text, value),
    };
  }
}
