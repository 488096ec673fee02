import { randomUUID } from 'node:crypto';
import { bulkId } from '#core';
import { accept } from '../accepting/scripts';
import { claimIntake, putBulk, releaseIntake } from '../splitting/scripts';
import { offerFiles, takeFiles } from '../taking/scripts';
import { routeKeys, run } from './route';

// The calls of gateways, pollers and splitters, with usual values for all that a test does not give.

/** Of every message and row. */
export const BYTES = 10;

export const limits = { items: 1e6, bytes: 1e9, memoryBytes: 1e10, usedBytes: 1e6, spills: false };

export const noFiles = { paths: [], versions: [] };

export const mailbox = { line: 'inbox', source: 'partner', terms: '{}' };

export function post({ count = 1, ...more } = {}) {
  const input = {
    writer: randomUUID(),
    call: 1,
    line: 'http',
    source: 'web',
    count,
    bytes: count * BYTES,
    lastBytes: BYTES,
  };
  return run(accept, { ...input, limits, paces: [], lingerMs: 0, keys: [], names: [], ...more }, 'frame');
}

export function take(paths, more = {}) {
  const input = { ...mailbox, ceiling: 100, shared: false, replaced: false, limits };
  const entries = paths.map((path) => JSON.stringify({ path }));
  return run(takeFiles, { ...input, paths, versions: paths.map(() => 'v1'), ...more }, ...entries);
}

export function offer(intake, more = {}, ...watch) {
  return run(offerFiles, { intake, missed: noFiles, copies: 0, label: '{}', ...more }, '["offered"]', ...watch);
}

/** Gives the id of a new intake of one file, which waits to be split. */
export async function mailed(more = {}) {
  const { intake } = await take([randomUUID()], more);
  await offer(intake);
  return intake;
}

export const END = { message: 1, n: 0 };

export class Splitter {
  token = randomUUID();
  call = 0;
  ordinal = 0;

  constructor(readonly job) {}

  async claim(more = {}) {
    const input = { job: this.job, token: this.token, concurrency: 4, shared: false, limits, ...more };
    const [reply, parts] = await routeKeys.runForAttachments(claimIntake, input);
    return { ...reply, parts };
  }

  /** The next bulk, with a blob for its rows. */
  bulk(items = 1, more = {}) {
    const ordinal = this.ordinal++;
    const blob = { id: `${bulkId('orders', this.job, ordinal)}~a`, bytes: items * BYTES, refs: items, attachment: 2 };
    const blobs = items > 0 ? [blob] : [];
    return {
      ordinal,
      items,
      bytes: blob.bytes,
      start: `0:${ordinal}`,
      blobs,
      slots: '',
      dedupe: '',
      unreadable: [],
      ...more,
    };
  }

  put(progress = {}) {
    const input = { job: this.job, token: this.token, call: progress.call ?? ++this.call, limits, ...progress };
    return run(putBulk, input, 'manifest', 'rows');
  }

  release(how = {}) {
    return run(releaseIntake, { job: this.job, token: this.token, ...how });
  }
}

export async function splitting(intake) {
  const splitter = new Splitter(intake);
  await splitter.claim();
  return splitter;
}

/** Splits an intake of one message, by default a new one, into one bulk. */
export async function split({ intake, items = 1, releases, ...more } = {}) {
  intake ??= (await post()).intake;
  const splitter = await splitting(intake);
  await splitter.put({ bulk: splitter.bulk(items, more), commit: END, releases });
  const id = bulkId('orders', intake, 0);
  return { id, intake, items, blob: items > 0 ? `${id}~a` : undefined };
}
