import { acknowledgeOf, rejectionsOf, type Acknowledgement, type Packed, type ReadSettings } from '#formats';
import { Spool } from './spool';

/** Keeps a note on each acknowledgement that a file would get, until it is known whether the file can be read. */
export class AcknowledgementNotes {
  private notes: string[] = [];
  /** Standard input comes only once, and a dead message is read twice. */
  private copy?: Spool;

  private constructor(private readonly settings: ReadSettings) {}

  static of(settings: ReadSettings): AcknowledgementNotes | undefined {
    return acknowledgeOf(settings) && new AcknowledgementNotes(settings);
  }

  /** Gives a function that yields the same chunks on each call. */
  async repeatable(chunks: AsyncIterable<Buffer>): Promise<() => AsyncIterable<Buffer>> {
    const copy = (this.copy = new Spool());
    for await (const chunk of chunks) await copy.add(chunk);
    return () => copy.chunks();
  }

  readonly take = (acknowledgements: Iterable<Acknowledgement>): void => {
    for (const { type, partner, segments, terminator } of acknowledgements) {
      const ending = /^[!-~]$/.test(terminator) ? terminator : '~';
      const text = Buffer.from(segments.join(ending) + ending, 'latin1').toString();
      this.notes.push(`${partner} would get the ${type} ${text}`);
    }
  };

  /** `dead` is the file, if it cannot be read. */
  async all(dead?: Packed): Promise<string[]> {
    if (!dead) return this.notes;
    this.notes = [];
    (await rejectionsOf(dead, this.settings)).forEach(this.take);
    return this.notes;
  }

  async close(): Promise<void> {
    await this.copy?.close();
  }
}
