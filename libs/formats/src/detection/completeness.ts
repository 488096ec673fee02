import type { OpenReader } from '../format';
import { formatNamed, openReader, type ReadSettings } from '../registry';
import { wrapperOfFile } from '../wrappers/lookup';
import { Sample, type CompletenessTest, type Content } from './sample';
import { endsWrapper } from './wrapper-ends';

type Settings = ReadSettings & { encoding?: string };

/** Tells a file that ends where a whole one would from one whose writer may have paused within a record or envelope. */
export class CompletenessCheck {
  private readonly test: CompletenessTest | undefined;
  private readonly reader: OpenReader;

  /** With `isGrouped`, an item may reach past the end of any record, so only the end of an envelope shows anything. */
  constructor(
    private readonly settings: Settings,
    isGrouped = false,
  ) {
    const format = formatNamed(settings.format);
    this.test = isGrouped && !format.isEnveloped(settings) ? undefined : format.completenessTest?.(settings);
    this.reader = openReader(settings);
  }

  async isEvident(fileName: string, content: Content): Promise<boolean> {
    const { settings, test, reader } = this;
    if (content.sizeBytes === 0) return false;
    const wrapper = wrapperOfFile(settings, fileName);
    if (wrapper) return endsWrapper(await Sample.of(content, reader), wrapper);
    return test !== undefined && test(await Sample.of(content, reader, settings.encoding), fileName);
  }
}
