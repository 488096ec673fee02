import { MessageError, stringifyJson, type Item, type Value } from '#core';
import { piecesOf, type Acknowledgement, type Answer, type ItemSink, type Packed } from '#formats';
import type { OpenRecords } from '#mapping';

/** The records of a message that went out while it was shorter. */
export interface SentRecords {
  /** How many are sure to be the same in the longer message. */
  sure: number;
  /** Those after them, which the reader gave only because the message ended: an item's JSON, or null for a fault. */
  last: (string | null)[];
  /** How many interchanges were acknowledged. */
  interchanges?: number;
}

const MOST_QUOTED = 300;

/** Reads what went out once more. The same bytes give the same records, so nothing else has to be remembered of it. */
export async function sentRecordsOf(packed: Packed, open: OpenRecords, enveloped: boolean): Promise<SentRecords> {
  const sent: SentRecords = { sure: 0, last: [] };
  let atEnd = false;
  const reader = open({
    item: ({ value }) => (atEnd ? sent.last.push(stringifyJson(value)) : sent.sure++),
    acknowledge: () => (sent.interchanges = (sent.interchanges ?? 0) + 1),
    fault: () => (atEnd ? sent.last.push(null) : sent.sure++),
  });
  try {
    for await (const piece of piecesOf(packed)) {
      atEnd = piece.ends === 'message';
      await reader.read(piece);
    }
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    if (enveloped || packed.wrapper) return { sure: 0, last: [] };
  }
  return sent;
}

/** Passes on the records of a message that have not gone out. One that went out cut is given to `cut` instead. */
export class UnsentRecords implements ItemSink {
  private seen = 0;
  /** How many of the message's records have gone out, as far as is known. */
  count: number;

  constructor(
    private readonly sent: SentRecords,
    private readonly sink: ItemSink,
    private readonly cut: (record: Item, error: string) => void,
  ) {
    this.count = sent.sure + sent.last.length;
  }

  item(record: Item): void {
    const cause = this.compare(() => stringifyJson(record.value));
    if (cause === '') this.sink.item(record);
    else if (cause) this.cut(record, `${cause}. This is the whole record; a retry delivers it as well`);
  }

  fault(error: string, content: Buffer, header?: Value): void {
    const cause = this.compare(() => null);
    if (cause !== undefined) this.sink.fault(cause ? `${cause}. Now ${error}` : error, content, header);
  }

  acknowledge(acknowledgements: Iterable<Acknowledgement>): void {
    this.sink.acknowledge?.(acknowledgements);
  }

  drop(note: string): void {
    if (this.seen >= this.count) this.sink.drop?.(note);
  }

  answer(answer: Answer, content: Buffer, complaint?: string): void {
    const isNew = complaint ? this.compare(() => null) !== undefined : this.seen >= this.count;
    if (isNew) this.sink.answer?.(answer, content, complaint);
  }

  /** Undefined for a record that was already sent, '' for a new one, or an error text if it was sent truncated. */
  private compare(present: () => string | null): string | undefined {
    const at = this.seen++;
    if (at >= this.count) return '';
    const { sure, last } = this.sent;
    if (at < sure || last[at - sure] === present()) return undefined;
    this.count = at;
    const text = last
      .slice(at - sure)
      .filter(Boolean)
      .join(', ');
    const quoted = text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}…` : text;
    return text && `the file grew after it had been taken, and record ${at + 1} went out cut, as ${quoted}`;
  }
}
