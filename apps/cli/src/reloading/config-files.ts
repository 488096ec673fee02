import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Config, Route } from '#config';
import { UsageError } from '#core';
import { modulePool } from '#mapping';
import type { ConfigSource, Revision } from '#runtime';
import { readConfiguration, type Accepted, type Reading, type ReadingRequest } from './reading';
import { differ, SETTLE_MS, stampsOf, type Stamps } from './stamps';

const MOST_READINGS = 5;

/** Applies the command's options. Throws a `UsageError` if they do not fit the configuration. */
export type Fit = (config: Config) => Pick<Revision, 'config' | 'routes'>;

async function readInThread(workerData: ReadingRequest): Promise<Reading> {
  const thread = new Worker(join(__dirname, 'reading-thread.js'), { workerData });
  try {
    return ((await once(thread, 'message')) as [Reading])[0];
  } finally {
    await thread.terminate();
  }
}

function accepted(reading: Reading): Accepted {
  if ('errors' in reading) throw new UsageError(reading.errors);
  return reading;
}

/** The files of a running process's configuration. */
export class ConfigFiles implements ConfigSource {
  /** As they were at the latest reading, whether or not that was accepted. */
  stamps: Stamps = new Map();
  private running?: Accepted;

  constructor(
    private readonly request: Omit<ReadingRequest, 'known'>,
    private readonly fit: Fit,
  ) {}

  async readFirst(): Promise<Revision> {
    const before = await stampsOf([this.request.file]);
    const reading = await readConfiguration({ ...this.request, known: new Map() });
    this.running = accepted(reading);
    this.stamps = new Map([...(await stampsOf(reading.files)), ...before]);
    return { ...this.fit(this.running.config), digest: this.running.digest };
  }

  async read(apply: (revision: Revision) => Promise<void>): Promise<void> {
    const running = this.running as Accepted;
    const next = accepted(await this.readWhole(running.routeDigests));
    const kept = new Map<string, Route>();
    for (const route of running.config.routes)
      if (running.routeDigests.get(route.name) === next.routeDigests.get(route.name)) kept.set(route.name, route);
    next.config.routes = next.config.routes.map((route) => kept.get(route.name) ?? route);
    const hasNewModules = [...next.moduleDigests].some(([path, digest]) => running.moduleDigests.get(path) !== digest);
    const onAccept = () => hasNewModules && modulePool.renew();
    await apply({ ...this.fit(next.config), digest: next.digest, onAccept });
    this.running = next;
  }

  /** A reading counts only if no file was written during it. */
  private async readWhole(known: ReadingRequest['known']): Promise<Reading> {
    for (let count = 0; count < MOST_READINGS; count++) {
      this.stamps = await stampsOf(this.stamps.keys());
      const reading = await readInThread({ ...this.request, known });
      // A wrong file may hide which others it names.
      const after = await stampsOf('errors' in reading ? [...this.stamps.keys(), ...reading.files] : reading.files);
      const wasWritten = differ(this.stamps, after);
      this.stamps = after;
      if (!wasWritten) return reading;
      await sleep(SETTLE_MS);
    }
    throw new UsageError('The files of the configuration keep changing while they are read.');
  }
}
