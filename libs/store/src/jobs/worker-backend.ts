import { createRedisBackendFactory, RedisConnection } from 'bullmq';

/**
 * A worker's own connection only waits for jobs, and its queue has loaded the scripts on the client that they share.
 * Hashing them all again would be most of what it costs to open a worker.
 */
class ConnectionWithoutScripts extends RedisConnection {
  protected override loadCommands(): void {}
}

/** Only for a worker whose `Queue` is ready on the same client before it runs. */
export const workerBackend = createRedisBackendFactory({ Connection: ConnectionWithoutScripts });
