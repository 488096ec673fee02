import { Cluster, Redis } from 'ioredis';
import type { Endpoint } from './endpoint';
import { cutWhenSilent } from './silence';

const retryDelayMs = (attempt: number): number => Math.min(attempt * 50, 500);

/**
 * Drops the `error` events of a client and its duplicates. BullMQ would repeat each one on every queue and worker, at
 * every try, while the connection reports an outage once.
 */
function quiet<Client extends Redis | Cluster>(client: Client): Client {
  const emit = client.emit.bind(client) as (event: string, ...args: unknown[]) => boolean;
  const duplicate = client.duplicate.bind(client) as (...args: unknown[]) => Client;
  client.on('error', () => undefined);
  return Object.assign(client, {
    emit: (event: string, ...args: unknown[]) => event === 'error' || emit(event, ...args),
    duplicate: (...args: unknown[]) => quiet(duplicate(...args)),
  });
}

/** A client that reconnects for ever and keeps its commands meanwhile, as BullMQ needs. */
export function createQueueClient({ options, seeds }: Endpoint): Redis | Cluster {
  const patient = { ...options, maxRetriesPerRequest: null, maxLoadingRetryTime: 250 };
  if (seeds) {
    const cluster = new Cluster(seeds, {
      redisOptions: patient,
      clusterRetryStrategy: retryDelayMs,
      // After a failed ready check, connect() never settles, and a BullMQ worker that awaits it stops for good.
      enableReadyCheck: false,
      maxRedirections: Infinity,
      retryDelayOnMoved: 20,
      // Certificates name hosts, so their names must reach TLS unresolved.
      dnsLookup: (host, done) => done(null, host),
    });
    return quiet(cluster.on('+node', cutWhenSilent));
  }
  const client = new Redis({
    ...patient,
    retryStrategy: retryDelayMs,
    sentinelRetryStrategy: retryDelayMs,
    reconnectOnError: (error) => (/^(READONLY|LOADING|UNBLOCKED)/.test(error.message) ? 2 : false),
  });
  cutWhenSilent(client);
  return quiet(client);
}
