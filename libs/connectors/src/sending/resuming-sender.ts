import { Leftovers } from '../files/leftovers';
import { MarkerWrite } from '../files/marker-write';
import type { Outbox } from '../files/outbox';
import { isOfFile, Recovery, type Recovered } from '../files/recovery';
import type { DestinationRecords, Journal } from './journal';
import { outcomeOfError, untilStopped } from './outcomes';
import type { Delivery, Outcome, Sender, Sending, Transport } from './sender';

/**
 * Gives a transport only the deliveries that earlier attempts are known not to have delivered as files. Those attempts may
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

  send(deliveries: Delivery[], sending: Sending): Promise<Outcome[]> {
    return sending.isFirst && !this.outbox
      ? this.transport.send(deliveries, sending, [])
      : this.resume(deliveries, sending);
  }

  async discard(deliveryIds: string[], journal: Journal): Promise<void> {
    const loaded = await journal.load(deliveryIds);
    const entries = deliveryIds.flatMap((deliveryId, at) => {
      const record = loaded[at];
      return record && isOfFile(record) ? { deliveryId, record: { ...record, state: 'discarded' as const } } : [];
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

  private async resume(deliveries: Delivery[], sending: Sending): Promise<Outcome[]> {
    let recovered: Recovered[];
    try {
      recovered = await untilStopped(sending.signal, () => this.recover(deliveries, sending));
    } catch (error) {
      return [outcomeOfError(error)];
    }
    const outcomes: Outcome[] = [];
    while (outcomes.length < deliveries.length && (outcomes.at(-1)?.kind ?? 'delivered') === 'delivered') {
      const first = outcomes.length;
      const { outcome } = recovered[first] as Recovered;
      if (outcome?.kind === 'held' && outcome.count === 0) break;
      if (outcome) {
        outcomes.push(outcome);
        continue;
      }
      const next = recovered.findIndex((one, at) => at > first && one.outcome);
      const end = next < 0 ? deliveries.length : next;
      const records = recovered.slice(first, end).map(({ record }) => record);
      outcomes.push(...(await this.transport.send(deliveries.slice(first, end), sending, records)));
      if (outcomes.length < end) break;
    }
    const hasMarkers = this.outbox?.marker ?? recovered.some(({ hasMarker }) => hasMarker);
    return hasMarkers ? this.withMarkers(deliveries, outcomes, sending) : outcomes;
  }

  /** A file counts as delivered only once its marker has followed it. */
  private async withMarkers(deliveries: Delivery[], outcomes: Outcome[], sending: Sending): Promise<Outcome[]> {
    const delivered = deliveries.filter((_, at) => outcomes[at]?.kind === 'delivered');
    const write = new MarkerWrite(this.leftovers, sending.journal, this.outbox);
    try {
      if (delivered.length > 0) await untilStopped(sending.signal, () => write.run(delivered));
    } catch (error) {
      if (write.finished < delivered.length) return [...outcomes.slice(0, write.finished), outcomeOfError(error)];
    }
    return outcomes;
  }

  private async recover(deliveries: Delivery[], sending: Sending): Promise<Recovered[]> {
    const { outbox, leftovers } = this;
    const { journal, isFirst } = sending;
    const [loaded] = await Promise.all([
      isFirst ? [] : journal.load(deliveries.map(({ id }) => id)),
      outbox?.require(),
      leftovers.earlierFolders(),
    ]);
    let recovered = deliveries.map((): Recovered => ({}));
    if (loaded.some(Boolean)) {
      recovered = await new Recovery(this.records, leftovers, sending, outbox).run(deliveries, loaded);
    }
    const first = deliveries.find((_, at) => !recovered[at]?.outcome);
    const unrecorded = deliveries.filter((_, at) => !recovered[at]?.outcome && !recovered[at]?.record);
    if (first) await leftovers.removeUnrecorded(first, unrecorded, journal);
    return recovered;
  }
}
