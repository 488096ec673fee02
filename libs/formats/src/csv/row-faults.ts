import type { ItemSink } from '../format';
import { readingEncoding } from '../text/encoding';
import { NO_BYTES } from '../text/text-stream';
import { DELIMITERS, type TableShape } from './layout';
import type { CsvReadSettings } from './reader';
import type { HeldLine } from './row-cutter';

/** Reports bad rows, each as a message of its own that the same settings can read once it is corrected. */
export class RowFaults {
  /** The lines of the latest header record. */
  headerRecord: HeldLine[] = [];

  constructor(
    private readonly layout: TableShape,
    private readonly settings: CsvReadSettings,
    private readonly sink: ItemSink,
  ) {}

  /** Without lines, its content is not kept. */
  report(error: string, lines: HeldLine[]): void {
    if (lines.length === 0 || lines.some(({ bad }) => bad?.content.length === 0))
      return this.sink.fault(error, NO_BYTES);
    const { encoding, skip, skipLast = 0, trailer } = this.settings;
    const { encode } = readingEncoding(encoding);
    const { delimiter, headerText } = this.layout;
    const evident = this.settings.delimiter !== undefined || (headerText !== '' && DELIMITERS.includes(delimiter));
    const record = this.headerRecord.map(({ text, ending }) => text + ending).join('');
    const head = '\n'.repeat(skip) + (evident ? '' : `sep=${delimiter}\n`) + record + headerText;
    const body = lines.flatMap(({ text, ending, bad }) => [bad?.content ?? encode(text), encode(ending)]);
    const blankTrailer = trailer ? `${trailer.equals}${delimiter.repeat((trailer.columns?.length ?? 1) - 1)}\n` : '';
    this.sink.fault(error, Buffer.concat([encode(head), ...body, encode(blankTrailer + 'skipped\n'.repeat(skipLast))]));
  }
}
