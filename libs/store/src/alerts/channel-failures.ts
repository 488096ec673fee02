import type { RouteKeys } from '../scripting/route-keys';
import { isoOf, type Trouble } from '../troubles/trouble';

/** A channel that refuses a message for good is not tried again until there is another. */
const LIFE_MS = 86_400_000;

export interface Failure {
  /** Holds no secret. */
  error: string;
  /** False if the message was dropped. */
  isRetried: boolean;
}

type Stored = Failure & { sinceMs: number };

const keyOf = (channel: string) => `failure:${channel}`;

function troubleOf(channel: string, { error, isRetried, sinceMs }: Stored): Trouble {
  return {
    id: `channel:${channel}`,
    kind: 'channel',
    severity: 'warning',
    label: 'Alerts failing',
    what: isRetried ? `Alerts wait for ${channel}` : `An alert to ${channel} was refused, and is not retried`,
    cause: error.charAt(0).toUpperCase() + error.slice(1),
    since: isoOf(sinceMs),
  };
}

/** How the latest attempt of each channel has failed. Only the process that has a channel's job writes it. */
export class ChannelFailures {
  constructor(private readonly routeKeys: RouteKeys) {}

  async note(channel: string, failure: Failure): Promise<void> {
    const { sinceMs = Date.now() } = (await this.routeKeys.read<Stored>(keyOf(channel))) ?? {};
    await this.routeKeys.command('set', keyOf(channel), [JSON.stringify({ ...failure, sinceMs }), 'PX', LIFE_MS]);
  }

  async clear(channel: string): Promise<void> {
    await this.routeKeys.command('del', keyOf(channel));
  }

  async troubles(channels: string[], signal?: AbortSignal): Promise<Trouble[]> {
    const troubles = channels.map(async (channel) => {
      const stored = await this.routeKeys.read<Stored>(keyOf(channel), { signal });
      return stored ? [troubleOf(channel, stored)] : [];
    });
    return (await Promise.all(troubles)).flat();
  }
}
