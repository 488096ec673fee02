import { Leftovers } from '../files/leftovers';
import type { Outbox } from '../files/outbox';
import { isOfFile, Recovery, type Recovered } from '../files/recovery';
import type { DestinationRecords, Journal } from './journal';
import { outcomeOfError, untilStopped } from './outcomes';
import type { Outcome, Parcel, Sender, Sending, Transport } from './sender';

/**
 * Gives a transport only the parcels that earlier attempts are known not to have delivered as files. Those attempts may
 * have had another folder, or another kind of destination, so every kind of transport is behind one of these.
 */
export class ResumingSender implements Sender {
  private readonly leftovers: Leftovers;

  constructor(
    private readonly transport: Transport,
    private readonly records: DestinationRecords,
    private readonly outbox?: Outbox,
  ) {
    this.leftovers = new Leftovers(records, outbox);
  }

  send(parcels: Parcel[], sending: Sending): Promise<Outcome[]> {
    return sending.isFirst && !this.outbox ? this.transport.send(parcels, sending, []) : this.resume(parcels, sending);
  }

  async discard(parcelIds: string[], journal: Journal): Promise<void> {
    const loaded = await journal.load(parcelIds);
    const entries = parcelIds.flatMap((parcelId, at) => {
      const record = loaded[at];
      return record && isOfFile(record) ? { parcelId, record: { ...record, state: 'discarded' as const } } : [];
    });
    if (entries.length === 0 || !(await journal.record(entries))) return;
    await this.leftovers.removeRecorded(
      entries.map(({ record }) => record),
      journal,
    );
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  private async resume(parcels: Parcel[], sending: Sending): Promise<Outcome[]> {
    let recovered: Recovered[];
    try {
      recovered = await untilStopped(sending.signal, () => this.recover(parcels, sending));
    } catch (error) {
      return [outcomeOfError(error)];
    }
    const outcomes: Outcome[] = [];
    while (outcomes.length < parcels.length && (outcomes.at(-1)?.kind ?? 'delivered') === 'delivered') {
      const first = outcomes.length;
      const { outcome } = recovered[first] as Recovered;
      if (outcome?.kind === 'held' && outcome.count === 0) break;
      if (outcome) {
        outcomes.push(outcome);
        continue;
      }
      const next = recovered.findIndex((one, at) => at > first && one.outcome);
      const end = next < 0 ? parcels.length : next;
      const records = recovered.slice(first, end).map(({ record }) => record);
      outcomes.push(...(await this.transport.send(parcels.slice(first, end), sending, records)));
      if (outcomes.length < end) break;
    }
    return outcomes;
  }

  private async recover(parcels: Parcel[], sending: Sending): Promise<Recovered[]> {
    const { outbox, leftovers } = this;
    const { journal, isFirst } = sending;
    const [loaded] = await Promise.all([
      isFirst ? [] : journal.load(parcels.map(({ id }) => id)),
      outbox?.require(),
      leftovers.earlierFolders(),
    ]);
    let recovered = parcels.map((): Recovered => ({}));
    if (loaded.some(Boolean)) {
      recovered = await new Recovery(this.records, leftovers, sending, outbox).run(parcels, loaded);
    }
    const first = parcels.find((_, at) => !recovered[at]?.outcome);
    const unrecorded = parcels.filter((_, at) => !recovered[at]?.outcome && !recovered[at]?.record);
    if (first) await leftovers.removeUnrecorded(first, unrecorded, journal);
    return recovered;
  }
}
