import { ItemError, MessageError, setField, UsageError, type Fields, type Value } from '#core';
import { overLimit } from '../faults';
import type { ItemSink, OpenReader } from '../format';
import { byteStream } from '../text/byte-stream';
import { NO_BYTES } from '../text/text-stream';
import { lengthCutter, lineCutter, prefixCutter, type RecordSink } from './cutter';
import { charsetOf, recordsOf } from './layout';
import { framer, type Framer } from './record-ends';
import { recordKind, type RecordKind } from './record-reader';
import type { FixedReadSettings } from './settings';

/** What a shorter record counts as toward the limit, since it costs memory however short it is. */
const LEAST_RECORD_BYTES = 64;

interface Kind extends RecordKind {
  each?: string;
}

interface RecordKinds {
  /** In the order in which they are tried. */
  kinds: Kind[];
  header: Kind | undefined;
  trailer: Kind | undefined;
  /** The names under `each`. */
  lists: string[];
  framed: Framer;
  maxItemBytes: number;
}

/** An item whose records are being gathered. */
interface OpenItem {
  value: Fields;
  line: number;
  records: Buffer[];
  sizeBytes: number;
  error?: string;
}

export function fixedReader(settings: FixedReadSettings): OpenReader {
  const { newline, maxItemBytes } = settings;
  const charset = charsetOf(settings.encoding);
  const header = settings.header && recordKind('header', settings.header, settings, charset);
  const trailer = settings.trailer && recordKind('trailer', settings.trailer, settings, charset);
  const given = recordsOf(settings);
  const records = given.map(({ each, fields }) => ({ ...recordKind('record', fields, settings, charset), each }));
  const lists = records.flatMap(({ each }) => each ?? []);
  if (trailer?.marked === false || records.slice(0, -1).some(({ marked }) => !marked)) {
    throw new UsageError(
      'a trailer, and every entry of "records" but the last, needs a field with "equals" to be known by',
    );
  }
  if (lists.length === records.length)
    throw new UsageError('one entry of "records" must have no "each", to start an item');
  const taken = given.flatMap(({ each, fields }) => (each ? [] : fields)).find(({ name = '' }) => lists.includes(name));
  if (taken) throw new UsageError(`"${taken.name}" names both a field and the list of an "each"`);

  const kinds = [...(header?.marked ? [header] : []), ...(trailer ? [trailer] : []), ...records];
  const layout = { kinds, header, trailer, lists, framed: framer(newline, charset), maxItemBytes };
  const cutter: typeof lineCutter = newline === 'rdw' ? prefixCutter : newline === 'none' ? lengthCutter : lineCutter;
  // A binary number may have the bytes of a byte order mark.
  const startsRaw = charset.ebcdic && (header ? [header] : kinds).some(({ rawOffset }) => rawOffset === 0);
  const cut = cutter({ kinds: header ? [header, ...kinds] : kinds, charset, maxItemBytes });
  return (sink) => {
    const assembler = new Assembler(layout, sink);
    const consume = cut(assembler);
    return byteStream(startsRaw ? undefined : charset.encoding, (bytes, last) => {
      const taken = consume(bytes, last);
      if (last) assembler.end();
      return taken;
    });
  };
}

const NINES = [0x39, 0xf9];

/** NACHA files are filled up to a block of ten records with records of nines, in ASCII or EBCDIC. */
function isBlockFiller(record: Buffer): boolean {
  return NINES.some((nine) => record.every((byte) => byte === nine));
}

/** Makes items of the records of one message. */
class Assembler implements RecordSink {
  private started = false;
  /** Where the layout has a trailer: what the latest record was. */
  private latest: 'none' | 'trailer' | 'other' = 'none';
  private headerBytes: Buffer | undefined;
  private open: OpenItem | undefined;
  /** A record that keeps the prefix that it came with, which shows that it is cut short. */
  private unframed: Buffer | undefined;

  constructor(
    private readonly layout: RecordKinds,
    private readonly sink: ItemSink,
  ) {}

  kindOf(bytes: Buffer, start: number, end: number): Kind | undefined {
    const { header, kinds } = this.layout;
    if (header && !this.started) return header;
    for (const kind of kinds) if (!kind.marked || kind.matches(bytes, start, end)) return kind;
    return undefined;
  }

  record(bytes: Buffer, start: number, end: number, number: number): void {
    const { header, trailer, lists } = this.layout;
    if (this.latest === 'trailer' && isBlockFiller(bytes.subarray(start, end))) return;
    const kind = this.kindOf(bytes, start, end);
    this.started = true;
    if (trailer) this.checkPlace(kind, number);
    if (!kind) return this.reject(`record ${number} matches no "equals" of the layout`, bytes.subarray(start, end));
    if (kind.each === undefined) this.close();
    if (kind === header || kind === trailer) return this.frame(kind, bytes.subarray(start, end), number);
    let value: Fields;
    try {
      value = kind.read(bytes, start, end);
    } catch (error) {
      if (!(error instanceof ItemError)) throw error;
      return this.reject(`record ${number}: ${error.message}`, bytes.subarray(start, end));
    }
    if (lists.length === 0) this.sink.item({ value, line: number });
    else this.gather(kind, value, bytes.subarray(start, end), number);
  }

  badRecord(error: string, content: Buffer, number: number): void {
    if (this.layout.trailer) this.checkPlace(undefined, number);
    this.unframed = content;
    this.reject(error, content);
  }

  end(): void {
    if (this.layout.trailer && this.latest !== 'trailer') {
      const found = this.latest === 'none' ? 'it is empty and has no trailer' : 'the last record is not the trailer';
      throw new MessageError(`${found}, so the file may be cut short`);
    }
    this.close();
  }

  /** Files may have been joined, but only where each has its trailer and `equals` shows that the next one starts. */
  private checkPlace(kind: Kind | undefined, number: number): void {
    const { header, trailer } = this.layout;
    if (this.latest === 'trailer' && !(header ? kind === header : kind?.marked && kind.each === undefined)) {
      throw new MessageError(`record ${number} follows the trailer, which must be last`);
    }
    if (this.latest === 'other' && kind && kind === header) {
      throw new MessageError(`record ${number} is a header, and the records before it have no trailer`);
    }
    this.latest = kind === trailer ? 'trailer' : 'other';
  }

  private reject(error: string, content: Buffer): void {
    this.open ??= { value: {}, line: 0, records: [], sizeBytes: 0 };
    this.open.error ??= error;
    this.keep(this.open, content);
    if (this.layout.lists.length === 0) this.close();
  }

  private frame(kind: Kind, record: Buffer, number: number): void {
    const name = kind === this.layout.header ? 'header' : 'trailer';
    try {
      if (!kind.matches(record, 0, record.length)) throw new ItemError('it does not match "equals"');
      const value = kind.read(record, 0, record.length);
      this.sink.frame?.(name, value, number);
    } catch (error) {
      throw error instanceof ItemError
        ? new MessageError(`record ${number} is not the ${name}: ${error.message}`)
        : error;
    }
    if (name === 'header') this.headerBytes = Buffer.from(record);
  }

  private gather({ each }: Kind, value: Fields, record: Buffer, number: number): void {
    if (each === undefined) {
      for (const name of this.layout.lists) setField(value, name, []);
      this.open = { value, line: number, records: [], sizeBytes: 0 };
    } else if (!this.open) {
      return this.reject(`record ${number} is one of "${each}", and no item starts before it`, record);
    } else if (this.open.error === undefined) {
      (this.open.value[each] as Value[]).push(value);
    }
    this.keep(this.open, record);
  }

  private keep(open: OpenItem, record: Buffer): void {
    const { maxItemBytes } = this.layout;
    open.sizeBytes += Math.max(record.length, LEAST_RECORD_BYTES);
    if (open.sizeBytes > maxItemBytes) {
      open.error ??= `the item at record ${open.line} ${overLimit(maxItemBytes)}`;
      open.records = [];
    } else if (record.length > 0) open.records.push(record);
  }

  private close(): void {
    if (!this.open) return;
    const { value, line, records, error } = this.open;
    this.open = undefined;
    if (error === undefined) return this.sink.item({ value, line });
    const { trailer, framed } = this.layout;
    const alone = [this.headerBytes, ...records, trailer?.blank].flatMap((record) =>
      record && record !== this.unframed ? framed(record) : (record ?? []),
    );
    this.sink.fault(error, records.length > 0 ? Buffer.concat(alone) : NO_BYTES);
  }
}
