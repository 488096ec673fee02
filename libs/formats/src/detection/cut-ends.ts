// A program that appends to a file by its name, after the file has been taken, starts a new file in the middle of a record.

import { KiB, MessageError, whole } from '#core';
import type { OpenReader } from '../format';
import { formatNamed, openReader, type ReadSettings } from '../registry';
import { encodingNamed } from '../text/encoding';
import { wrapperOfContent } from '../wrappers/lookup';
import { CompletenessCheck } from './completeness';
import { markedKindOf } from './raw-ends';
import type { Content } from './sample';

const END_BYTES = 64 * KiB;
const SIGNATURE_BYTES = 16;
const NOTHING = Buffer.alloc(0);

const headOf = (content: Content) => whole(content.read(0, Math.min(content.sizeBytes, END_BYTES)));
const tailOf = (content: Content) => {
  const size = Math.min(content.sizeBytes, END_BYTES);
  return whole(content.read(content.sizeBytes - size, size));
};

function hasSignature(bytes: Buffer): boolean {
  const head = bytes.toString('latin1', 0, SIGNATURE_BYTES);
  return (wrapperOfContent(head) ?? markedKindOf(head)) !== undefined;
}

/** Tells the rest of a file that was cut from a new file, in formats whose records can be read without the file's start. */
export class CutEnds {
  private readonly reader: OpenReader;
  private readonly completeness: CompletenessCheck;
  private readonly newline: Buffer;

  private constructor(private readonly settings: ReadSettings & { encoding?: string }) {
    this.reader = openReader(settings);
    this.completeness = new CompletenessCheck(settings);
    this.newline = encodingNamed(settings.encoding ?? 'utf-8').encode(settings.newline === 'nl' ? '\u0085' : '\n');
  }

  /** Gives nothing where a cut record is a dead letter in any case. */
  static of(settings: ReadSettings): CutEnds | undefined {
    return formatNamed(settings.format).continuesAfterCut?.(settings) ? new CutEnds(settings) : undefined;
  }

  /** A file's first line and its unfinished last one, or the signature of a cut archive or document. Empty if it is whole. */
  async leadOf(earlier: Content): Promise<Buffer> {
    if (await this.completeness.isEvident('', earlier)) return NOTHING;
    const [head, tail] = [await headOf(earlier), await tailOf(earlier)];
    if (hasSignature(head)) return head.subarray(0, SIGNATURE_BYTES);
    const first = this.firstLine(head);
    const lastEnd = tail.lastIndexOf(this.newline);
    const last = tail.subarray(lastEnd < 0 ? 0 : lastEnd + this.newline.length);
    const isText = this.settings.format !== 'raw' || (first.length > 0 && !head.includes(0) && isPlain(last));
    return isText && last.length > 0 ? Buffer.concat([first, last]) : NOTHING;
  }

  /**
   * Whether `later` goes on from the file that has this lead. It is `certain` for a row that reads only when joined. A
   * sender that leaves out the last line end does so each time, so a file that has one is `likely` the rest.
   */
  async follow(lead: Buffer, later: Content): Promise<'certain' | 'likely' | undefined> {
    if (lead.length === 0) return undefined;
    const head = await headOf(later);
    if (hasSignature(head)) return undefined;
    if (hasSignature(lead)) return 'likely';
    const line = this.firstLine(head).length > 0 ? this.firstLine(head) : head;
    if (line.length <= 2 * this.newline.length && /^[\r\n\0]+$/.test(line.toString('latin1'))) return undefined;
    if (line.equals(this.firstLine(lead))) return undefined;
    const mended = this.faults([lead, this.newline, line]) - this.faults([lead, line]);
    if (mended !== 0) return mended < 0 ? undefined : this.settings.format === 'csv' ? 'certain' : 'likely';
    return (await tailOf(later)).subarray(-this.newline.length).equals(this.newline) ? 'likely' : undefined;
  }

  /** With its line end, and empty if it has none. */
  private firstLine(bytes: Buffer): Buffer {
    const end = bytes.indexOf(this.newline);
    return bytes.subarray(0, end < 0 ? 0 : end + this.newline.length);
  }

  private faults(parts: Buffer[]): number {
    let faults = 0;
    const reader = this.reader({ item() {}, fault: () => faults++ });
    try {
      reader.push(Buffer.concat(parts));
      reader.end();
    } catch (error) {
      if (!(error instanceof MessageError)) throw error;
      faults++;
    }
    return faults;
  }
}

function isPlain(bytes: Buffer): boolean {
  return bytes.every((byte) => byte >= 0x20 || byte === 0x09);
}
