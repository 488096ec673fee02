import { Cluster, Redis } from 'ioredis';
import type { Endpoint } from './endpoint';
import { shareWrite } from './shared-write';
import { cutWhenSilent } from './silence';

const retryDelayMs = (attempt: number): number => Math.min(attempt * 50, 500);

/** Fits a client, and the duplicates that BullMQ makes of it, for outages. */
function harden<Client extends Redis | Cluster>(client: Client): Client {
  const emit = client.emit.bind(client) as (event: string, ...args: unknown[]) => boolean;
  const duplicate = client.duplicate.bind(client) as (...args: unknown[]) => Client;
  client.on('error', () => undefined);
  // A late MOVED can add a node to a cluster that is disconnecting. That would then never end, nor its worker go on.
  client.on('+node', (node: Redis) => client.status === 'disconnecting' && node.disconnect());
  return Object.assign(client, {
    // BullMQ would repeat each error on every queue and worker, at every try. The connection reports an outage once.
    emit: (event: string, ...args: unknown[]) => event === 'error' || emit(event, ...args),
    duplicate: (...args: unknown[]) => harden(duplicate(...args)),
  });
}

function shareWrites(client: Redis): void {
  const send = client.sendCommand.bind(client);
  client.sendCommand = (...args) => {
    if (client.status === 'ready') shareWrite(client.stream);
    return send(...args);
  };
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
    return harden(cluster.on('+node', cutWhenSilent).on('+node', shareWrites));
  }
  const client = new Redis({
    ...patient,
    retryStrategy: retryDelayMs,
    sentinelRetryStrategy: retryDelayMs,
    reconnectOnError: (error) => (/^(READONLY|LOADING|UNBLOCKED)/.test(error.message) ? 2 : false),
  });
  cutWhenSilent(client);
  shareWrites(client);
  return harden(client);
}
