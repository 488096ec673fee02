import { KiB, MessageError, MiB, pauseIfDue, whole } from '#core';
import { recordLength, recordsOf } from '../fixed/layout';
import type { FixedReadSettings } from '../fixed/settings';
import type { OpenReader } from '../format';
import { openReader, type ReadSettings } from '../registry';
import { isCodePage } from '../text/code-pages';
import { encodingNamed } from '../text/encoding';
import { markedEncoding } from '../text/text-stream';
import { wrapperOfContent, wrapperOfFile } from '../wrappers/lookup';
import { unwrapped } from '../wrappers/unwrap';
import type { Wrapper } from '../wrappers/wrapper';
import { markedKindOf } from './raw-ends';

/** A file's bytes so far. */
export interface Content {
  sizeBytes: number;
  read(offset: number, sizeBytes: number): AsyncIterable<Buffer> | Buffer[];
}

type Settings = ReadSettings & { encoding?: string };

/** How much of each end is looked at. */
const END_BYTES = 16 * KiB;
/** A larger file is not read through just to see how it ends. */
const MOST_SCANNED_BYTES = 64 * MiB;
/** A table of fewer lines may be nothing but a title and a header so far. */
const FEW_LINES = 10;

const XML_ROOT = /^[^<]*(?:(?:<\?[^]*?\?>|<!--[^]*?-->)\s*)*<([^\s<>/!?]+)/;
/** The last segment of an interchange, with the same terminator before and after it. */
const EDI_TRAILER = /([^\w ])\s*(?:IEA|UNZ)([^\w\s])\d+\2[^]{1,40}?\1\s*$/;

/** A file with its two ends as text. Only ASCII is sure to be right in that text, and nothing else is looked for. */
class Sample {
  private constructor(
    readonly content: Content,
    private readonly reader: OpenReader,
    private readonly decode: (bytes: Buffer) => string,
    readonly head: string,
    readonly tail: string,
  ) {}

  static async of(content: Content, reader: OpenReader, encoding = 'utf-8'): Promise<Sample> {
    const { sizeBytes } = content;
    const head = await whole(content.read(0, Math.min(sizeBytes, END_BYTES)));
    const decode = decoderOf(markedEncoding(head) ?? encoding);
    const tailAt = sizeBytes - END_BYTES + (sizeBytes % 2);
    const text = decode(head);
    const tail = sizeBytes > END_BYTES ? decode(await whole(content.read(tailAt, sizeBytes - tailAt))) : text;
    return new Sample(content, reader, decode, text, tail);
  }

  get isSmall(): boolean {
    return this.content.sizeBytes <= END_BYTES;
  }

  get isScannable(): boolean {
    return this.content.sizeBytes <= MOST_SCANNED_BYTES;
  }

  /** Old transfer programs end a file with 0x1a. */
  get endsLine(): boolean {
    return '\n\r\x1a'.includes(this.tail.at(-1) ?? ' ');
  }

  get lastLine(): string {
    return this.tail.slice(Math.max(this.tail.lastIndexOf('\n'), this.tail.lastIndexOf('\r')) + 1);
  }

  async scan<Scanner extends { push(text: string): void }>(scanner: Scanner): Promise<Scanner> {
    if (this.isSmall) scanner.push(this.head);
    else for await (const chunk of this.chunks()) scanner.push(this.decode(chunk));
    return scanner;
  }

  /** Whether it holds a record, and ends after a sound one. Also true for a fault that no further bytes would mend. */
  async readsToEnd({ faultsCount = false } = {}): Promise<boolean> {
    if (!this.isScannable) return false;
    let [isSound, atEnd] = [false, false];
    const reader = this.reader({ item: () => (isSound = true), fault: () => (isSound = faultsCount) });
    try {
      for await (const chunk of this.chunks()) reader.push(chunk);
      atEnd = true;
      reader.end();
      return isSound;
    } catch (error) {
      if (!(error instanceof MessageError)) throw error;
      return !atEnd;
    }
  }

  private async *chunks(): AsyncIterable<Buffer> {
    for await (const chunk of this.content.read(0, this.content.sizeBytes)) {
      yield chunk;
      await pauseIfDue();
    }
  }
}

function decoderOf(name: string): (bytes: Buffer) => string {
  const encoding = encodingNamed(name);
  if (encoding.name.startsWith('utf-16')) return (bytes) => new TextDecoder(encoding.name).decode(bytes);
  if (isCodePage(name)) return (bytes) => (encoding.decode(bytes) ?? '').replaceAll('\u0085', '\n');
  return (bytes) => bytes.toString('latin1');
}

/** Follows JSON text, to tell whether its last bracket or string has been closed. */
class Brackets {
  private depth = 0;
  private inString = false;
  private escaped = false;
  private last = 0;

  get areClosed(): boolean {
    return this.depth <= 0 && !this.inString && [0x7d, 0x5d, 0x22].includes(this.last);
  }

  push(text: string): this {
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.escaped) this.escaped = false;
      else if (code === 0x22) this.inString = !this.inString;
      else if (this.inString) this.escaped = code === 0x5c;
      else if (code === 0x7b || code === 0x5b) this.depth++;
      else if (code === 0x7d || code === 0x5d) this.depth--;
      if (code > 0x20) this.last = code;
    }
    return this;
  }
}

/** Follows CSV text, to tell whether it ends within a quoted cell. A quote in the middle of a cell opens none. */
class Quotes {
  isOpen = false;
  private previous = '\n';
  private readonly beforeOpening: string;

  constructor(
    private readonly quote: string,
    delimiter = ',;|\t',
  ) {
    this.beforeOpening = `\r\n${delimiter}${quote}`;
  }

  push(text: string): void {
    for (let at = text.indexOf(this.quote); at >= 0; at = text.indexOf(this.quote, at + 1)) {
      this.isOpen = !this.isOpen && this.beforeOpening.includes(text[at - 1] ?? this.previous);
    }
    this.previous = text.at(-1) ?? this.previous;
  }
}

type Judge = (sample: Sample, fileName: string) => boolean | Promise<boolean>;

const json = async (sample: Sample) => sample.isScannable && (await sample.scan(new Brackets())).areClosed;

const ndjson: Judge = (sample) => {
  const { endsLine, lastLine, tail } = sample;
  return endsLine || (lastLine === tail ? json(sample) : new Brackets().push(lastLine).areClosed);
};

function closesRoot({ head, tail }: Sample): boolean {
  const root = XML_ROOT.exec(head)?.[1];
  const isNested = head.split(`<${root}`).filter((rest) => /^[\s>/]/.test(rest)).length > 1;
  return root !== undefined && !isNested && tail.trimEnd().endsWith(`</${root}>`);
}

const xml: Judge = (sample) => closesRoot(sample) || (sample.tail.trimEnd().endsWith('>') && sample.readsToEnd());

const raw: Judge = (sample, fileName) => {
  const { head, tail, content } = sample;
  const wrapper = wrapperOfContent(head);
  if (wrapper) return unpacks(content, wrapper);
  if (/^(\xef\xbb\xbf)?<\?xml\s/.test(head)) return closesRoot(sample);
  // Any other value may be the first of many lines.
  const isOneValue = /^(\[\s*\{|[[{]\s*\n)/.test(head);
  if (isOneValue && fileName.toLowerCase().endsWith('.json')) return json(sample);
  return markedKindOf(head)?.isWhole(tail, content.sizeBytes) ?? false;
};

const edi: Judge = (sample) =>
  EDI_TRAILER.test(sample.tail.slice(-200)) || (!/\w$/.test(sample.tail) && sample.readsToEnd());

function csv({ quote, delimiter }: { quote: string; delimiter?: string }): Judge {
  return async (sample) => {
    if (!sample.endsLine) return false;
    const mayLackRows = sample.isSmall && sample.head.split('\n', FEW_LINES).length < FEW_LINES;
    if (mayLackRows && !(await sample.readsToEnd({ faultsCount: true }))) return false;
    return quote === '' || !sample.isScannable || !(await sample.scan(new Quotes(quote, delimiter))).isOpen;
  };
}

function fixed(settings: FixedReadSettings): Judge | undefined {
  const records = recordsOf(settings);
  if (settings.trailer) return (sample) => sample.readsToEnd();
  // An item may get further records, and what is appended under the file's name would lack the header.
  if (settings.header || records.some(({ each }) => each)) return undefined;
  const isText = records.every(({ fields }) => fields.every(({ type = 'text' }) => ['text', 'zoned'].includes(type)));
  // Any byte of a packed or binary field may look like a line end.
  if (settings.newline === 'none' || !isText) return (sample) => sample.readsToEnd();
  const longest = Math.max(...records.map(({ fields }) => recordLength('record', fields, settings.length)));
  return ({ endsLine, lastLine }) => endsLine || lastLine.length >= longest;
}

/** Gives nothing for a format whose files may go on after any byte. */
function judgeOf(settings: Settings): Judge | undefined {
  const judges: Record<string, () => Judge | undefined> = {
    raw: () => raw,
    json: () => json,
    ndjson: () => ndjson,
    lines: () => (sample) => sample.endsLine,
    csv: () => csv(settings as Settings & { quote: string }),
    xml: () => xml,
    'idoc-xml': () => xml,
    x12: () => edi,
    edifact: () => edi,
    fixed: () => fixed(settings as FixedReadSettings),
  };
  return judges[settings.format]?.();
}

async function unpacks(content: Content, wrapper: Wrapper): Promise<boolean> {
  if (content.sizeBytes > MOST_SCANNED_BYTES) return false;
  try {
    const packed = { chunks: content.read(0, content.sizeBytes), wrapper, maxExpandedBytes: 16 * MOST_SCANNED_BYTES };
    const chunks = unwrapped(packed)[Symbol.asyncIterator]();
    while (!(await chunks.next()).done);
    return true;
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    return false;
  }
}

/** Tells a file that ends where a whole one would from one whose writer may have paused within a record or envelope. */
export class CompletenessCheck {
  private readonly judge: Judge | undefined;
  private readonly reader: OpenReader;

  constructor(private readonly settings: Settings) {
    this.judge = judgeOf(settings);
    this.reader = openReader(settings);
  }

  async isEvident(fileName: string, content: Content): Promise<boolean> {
    const { settings, judge, reader } = this;
    if (content.sizeBytes === 0) return false;
    const wrapper = wrapperOfFile(settings, fileName);
    if (wrapper) return unpacks(content, wrapper);
    return judge !== undefined && judge(await Sample.of(content, reader, settings.encoding), fileName);
  }
}
