import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { blobsOfOriginals, messageTag, slotOfSlice, unpackJson, type Bulk, type Position } from '#batching';
import { Frame } from '../accepting/frame';
import type { Upload } from '../payloads/payloads';
import type { RouteStore } from '../route-store';
import { hasSeveralMailboxes } from '../taking/taking';
import { readNames, type IntakeView, type Retry } from './intakes';
import * as scripts from './scripts';

/** An envelope with more uncommitted bulks than this is large, and goes straight to the spill. */
const RESIDENT_STAGED_BULKS = 16;
/** With this many dead letters in one bulk, their content moves to the spill without waiting. */
const LETTERS_TO_SPILL_AT_ONCE = 50;
const CRASHES_OF_A_SUSPECT = 2;

/** `include/pressure.lua` says what these mean. */
export interface Pressure {
  next: 'go' | 'wait' | 'full' | 'park' | 'yield' | 'overflow';
  crowded: boolean;
}

/** Another worker has the intake now. */
export class FencedError extends Error {}

export interface Release {
  /** Unless it is the head of its line, it waits until that has moved up. */
  parked?: true;
  /** Resets its count of crashes, so that it is no longer a crash suspect. */
  acquitted?: true;
  delayMs?: number;
}

export interface Progress {
  /** Drops the bulks since the last commit. */
  discard?: boolean;
  bulk?: Bulk;
  /** Blobs of the bulk that were streamed beforehand. One may stand in for its payload. */
  uploads?: Upload[];
  commit?: Position;
  /** Blobs that the intake read from, released when it is split to the end. */
  releases?: Record<string, number>;
  trying?: boolean;
}

/** A splitter's claim on an intake. */
export class Claim {
  /** The place of the next bulk in the intake. */
  ordinal: number;
  private committed: number;
  private call = 0;
  private latestPut: Promise<unknown> = Promise.resolve();
  private discards = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly token: string,
    private readonly mark: string,
    readonly view: IntakeView,
    readonly frames: Frame[],
    public pressure: Pressure,
  ) {
    this.ordinal = this.committed = view.intake.committed;
  }

  /**
   * Keeps the blobs of this attempt apart from those of any other. A discard begins a new one: its ordinals come again,
   * while the spill has yet to be cleared of their old blobs.
   */
  get attempt(): string {
    return `${this.mark}${this.token.slice(0, 6)}${this.discards || ''}`;
  }

  /** Workers have died while they held it, so one of its messages may be the cause. */
  get isCrashSuspect(): boolean {
    return this.view.intake.crashes >= CRASHES_OF_A_SUSPECT;
  }

  get hasUncommitted(): boolean {
    return this.ordinal > this.committed;
  }

  /**
   * Without arguments, it only refreshes `pressure`. Uploads begin at once. The store is called after the earlier
   * puts, and not at all once one of them has failed.
   */
  put({ bulk, uploads = [], ...progress }: Progress = {}): Promise<void> {
    if (progress.discard) {
      this.ordinal = this.committed;
      this.discards++;
    }
    const ordinal = bulk ? this.ordinal++ : this.ordinal;
    const toSpill = this.pressure.crowded || ordinal - this.committed > RESIDENT_STAGED_BULKS;
    if (progress.commit) this.committed = this.ordinal;

    const attach: Buffer[] = [];
    const described = bulk && this.describe(bulk, uploads, attach, toSpill);
    const put = Promise.all([described, this.latestPut]).then(async ([stored]) => {
      const { token, view, store } = this;
      const input = { job: view.id, token, call: ++this.call, limits: store.limits(), ...progress };
      const reply = await store.routeKeys.run(
        scripts.putBulk,
        { ...input, bulk: stored && { ordinal, ...stored } },
        { attach },
      );
      if (reply.fenced) throw new FencedError();
      this.pressure = reply;
    });
    this.latestPut = put;
    return put;
  }

  /** Hands the intake back as of its last commit. True if it now waits for its line to move up. */
  async release(how: Release): Promise<boolean> {
    const input = { job: this.view.id, token: this.token, ...how };
    return (await this.store.routeKeys.run(scripts.releaseIntake, input)).behind ?? false;
  }

  private async describe(
    { manifest, payload, deadContent }: Bulk,
    uploads: Upload[],
    attach: Buffer[],
    toSpill: boolean,
  ) {
    const { payloads } = this.store;
    const { from, sizes } = manifest;
    attach.push(Buffer.from(JSON.stringify(manifest)));
    const blobs = [...uploads];
    if (manifest.blob && !uploads.some(({ id }) => id === manifest.blob)) {
      blobs.push(await payloads.place(manifest.blob, payload, sizes.length, attach, toSpill));
    }
    if (deadContent) {
      const { blob, bytes, letters } = deadContent;
      const upload = await payloads.place(blob, bytes, letters, attach, toSpill);
      blobs.push({ ...upload, cold: letters >= LETTERS_TO_SPILL_AT_ONCE || undefined });
    }
    return {
      items: sizes.length,
      bytes: sizes.reduce((sum, size) => sum + size, 0),
      start: `${from.message}:${from.n}`,
      blobs: this.view.intake.kind === 'retry' ? this.holdingOriginals(manifest, blobs) : blobs,
      slots: [...new Set(manifest.slices.map((slice) => slotOfSlice(manifest, slice)))].join('\n'),
      dedupe: manifest.dedupe?.keys.join('\n') ?? '',
      continued:
        from.n > 0 && manifest.to.message > from.message ? messageTag(manifest.intake, from.message) : undefined,
      unreadable: manifest.dead.filter(({ ordinal }) => ordinal === undefined).map(({ message }) => message),
    };
  }

  /** Dead letters, and rows that may become dead letters, keep a reference to their content before any correction. */
  private holdingOriginals({ blob, dead }: Bulk['manifest'], blobs: Upload[]): Upload[] {
    const ofRows = blobsOfOriginals((this.view.entries as Retry[]).map(({ details }) => details));
    const ofLetters = blobsOfOriginals(dead.map(({ letter }) => letter.details));
    return blobs.map((upload) => ({ ...upload, holds: upload.id === blob ? ofRows : ofLetters }));
  }
}

/** Claims the intake of a job, after waiting for one that is still open for more messages to close. */
export async function claimIntake(store: RouteStore, id: string): Promise<Claim | 'done' | 'behind'> {
  const { routeKeys, route } = store;
  const token = randomUUID();
  for (;;) {
    const input = {
      job: id,
      token,
      concurrency: route.concurrency,
      shared: hasSeveralMailboxes(route),
      limits: store.limits(),
    };
    const [reply, parts] = await routeKeys.runForAttachments(scripts.claimIntake, input, { binary: true });
    if (reply.intake) {
      const { intake, mark, pressure } = reply;
      const isPushed = intake.kind === 'pushed';
      const entries = isPushed ? undefined : unpackJson<IntakeView['entries']>(parts[0] as Buffer);
      const names = intake.named && (await readNames(routeKeys, id));
      const frames = isPushed ? parts.map((part) => new Frame(part)) : [];
      return new Claim(store, token, mark, { id, intake, entries, names }, frames, pressure);
    }
    if (reply.waitMs === undefined) return reply.behind ? 'behind' : 'done';
    await sleep(reply.waitMs + 1);
  }
}
