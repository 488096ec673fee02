import { posix } from 'node:path';
import { mapOverlapped } from '../overlap';
import type { FileRecord } from '../sending/journal';
import type { NameReservation } from '../sending/name-reservation';
import { folded } from '../sending/names';
import { mustRecord } from '../sending/outcomes';
import type { Delivery, Sending } from '../sending/sender';
import { DENIED, hasCode, isRefusal, tolerate, type OpenFile } from './file-system';
import { Naming, untilRepeat } from './naming';
import type { Outbox } from './outbox';
import { fingerprintOf } from './own-file';
import { closingAfter, fillFile } from './transfer';

class DirectFile extends Naming {
  /** `begun`: an attempt may have written under its name, so what is there may be replaced. */
  state: 'new' | 'begun' | 'written' | 'in use' = 'new';
}

/** One call of a file sender with `staging: none`. Each delivery is written under its real name, at least once. */
export class DirectWrite {
  private readonly reservation: NameReservation;
  private readonly folders = new Set(['.']);

  constructor(
    private readonly outbox: Outbox,
    private readonly sending: Sending,
  ) {
    this.reservation = outbox.newReservation();
  }

  /** `records` are those of files that were begun here. */
  async run(deliveries: Delivery[], records: (FileRecord | undefined)[], delivered: string[]): Promise<void> {
    const { outbox, reservation } = this;
    const files = deliveries.map((delivery, index) => {
      const [file, record] = [new DirectFile(outbox, delivery), records[index]];
      return record ? Object.assign(file, { name: record.name, state: 'begun' as const }) : file;
    });
    const wanted = outbox.target.exists === 'wait' ? untilRepeat(files) : files;
    try {
      const shared = wanted.filter((file) => !file.isUnique);
      await reservation.reserve(shared.map(({ tag, name }) => ({ holder: { tag, name, server: outbox.server } })));
      await this.writeAll(await this.findNames(wanted), delivered);
    } finally {
      await reservation.release();
    }
  }

  /** Gives the first few files, which have a name to go to. */
  private async findNames(wanted: DirectFile[]): Promise<DirectFile[]> {
    const { outbox, reservation } = this;
    const first = wanted[0] as DirectFile;
    await reservation.turn(first.tag);
    const queued = wanted.findIndex((file) => file !== first && !reservation.isFirst(file.tag));
    const files = queued < 0 ? wanted : wanted.slice(0, queued);
    const names = new Set<string>();
    for (const file of files) {
      if (names.size === names.add(folded(file.key)).size && file.state === 'new') file.takeNext();
    }
    await mapOverlapped(files, outbox.fs.overlap, (file) => this.findName(file));
    const inUse = files.findIndex(({ state }) => state === 'in use');
    if (inUse === 0) throw await first.inUseError();
    return inUse < 0 ? files : files.slice(0, inUse);
  }

  private async findName(file: DirectFile): Promise<void> {
    while (file.state === 'new') {
      // An account may be allowed nothing but to upload.
      const found = (await file.check().catch(tolerate(...DENIED, 'ENOTSUP'))) ?? 'free';
      if (found === 'free') return;
      if (found === 'own') file.state = 'written';
      else if (this.outbox.target.exists === 'wait') file.state = 'in use';
      else file.takeNext();
    }
  }

  private async writeAll(files: DirectFile[], delivered: string[]): Promise<void> {
    const { outbox, sending } = this;
    const entries = files.map(({ delivery, name, marker }) => {
      const record: FileRecord = { state: 'writing', place: outbox.identity, name, hidden: '', marker };
      return { deliveryId: delivery.id, record };
    });
    await mustRecord(sending.journal, entries);
    const names: string[] = [];
    try {
      for (const [index, file] of files.entries()) {
        if (index > 0 && !sending.mayGoOn()) break;
        sending.signal.throwIfAborted();
        if (file.state !== 'written') await this.write(file);
        names.push(file.name);
      }
    } finally {
      await outbox.syncNames(names);
      delivered.push(...names);
      const untouched = files
        .filter(({ state }) => state === 'new')
        .map(({ delivery }) => ({ deliveryId: delivery.id }));
      if (untouched.length > 0) await sending.journal.record(untouched);
    }
  }

  /** It is not stopped half-way, since the receiver would be left with half a file. */
  private async write(file: DirectFile): Promise<void> {
    const { outbox, sending, reservation } = this;
    const { delivery, name, tag } = file;
    const folder = posix.dirname(name);
    if (!this.folders.has(folder)) await outbox.makeSubFolder(folder);
    this.folders.add(folder);
    try {
      await closingAfter(await this.open(file), async (opened) => {
        try {
          await fillFile(opened, Buffer.isBuffer(delivery.body) ? delivery.body : delivery.body());
        } catch (error) {
          // Before it is closed, or a server might collect it. If another worker has taken over, the file may be that one's.
          if (await sending.journal.record([])) await outbox.remove([name]).catch(() => undefined);
          throw error;
        }
      });
    } catch (error) {
      if (!isRefusal(error)) reservation.keep(tag);
      throw error;
    }
    file.state = 'written';
    sending.onSent();
    if (file.isUnique || !(await outbox.fs.isOrdinary())) return;
    const facts = await outbox.facts(name).catch(() => undefined);
    if (facts) reservation.note(tag, fingerprintOf(name, facts));
  }

  private async open(file: DirectFile): Promise<OpenFile> {
    const { fs } = this.outbox;
    const path = this.outbox.at(file.name);
    if (file.state === 'begun') return fs.open(path, 'write');
    file.state = 'begun';
    try {
      return await fs.open(path, 'create').catch((error: unknown) => {
        if (hasCode(error, ['ENOTSUP'])) return fs.open(path, 'write');
        throw error;
      });
    } catch (error) {
      if (isRefusal(error)) file.state = 'new';
      throw error;
    }
  }
}
