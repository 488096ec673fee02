import { errorText, ItemError, ownField, type Fields } from '#core';
import { overLimit, quoted } from '../faults';
import type { ItemSink, OpenReader } from '../format';
import type { TextReadSettings } from '../settings';
import { readingEncoding, type Encoding } from '../text/encoding';
import { lineSplitter, type LineSink } from '../text/line-splitter';
import { segmentFinder, type Segment } from './layouts';
import * as records from './records';
import { byFirstLine, unbrokenReader } from './unbroken';

/** Also the start of the control records of releases before 4.0, which are refused. */
const CONTROL_START = 'EDI_D';
const CONTROL_NAME = /^EDI_DC40(?:_U| {2}| ?$)/;

interface Rules {
  encoding: Encoding;
  maxItemBytes: number;
  /** Unset without layouts. */
  segmentNamed: ((name: string) => Segment) | undefined;
}

/** An IDoc whose lines are being gathered. A line that could not be decoded stays as bytes. */
interface OpenIdoc {
  line: number;
  lines: (string | Buffer)[];
  value: Fields;
  /** The segments so far by SEGNUM, where the IDoc is read as a tree. */
  parents: Map<number, { fields: Fields; level: number }>;
  size: number;
  error?: string;
}

export function idocFlatReader(
  settings: TextReadSettings & { layouts?: Record<string, records.FieldWidths> },
): OpenReader {
  const split = lineSplitter(settings);
  const { maxItemBytes, layouts } = settings;
  const rules = {
    encoding: readingEncoding(settings.encoding),
    maxItemBytes,
    segmentNamed: layouts && segmentFinder(layouts),
  };
  return (sink) =>
    byFirstLine(
      rules.encoding,
      () => split(new Idocs(rules, sink, 'line')),
      () => unbrokenReader(rules.encoding, maxItemBytes, new Idocs(rules, sink, 'record'), sink),
    );
}

class Idocs implements LineSink {
  private open: OpenIdoc | undefined;

  constructor(
    private readonly rules: Rules,
    private readonly sink: ItemSink,
    /** What errors count. */
    private readonly unit: 'line' | 'record',
  ) {}

  line(line: string, number: number): void {
    const text = records.unpadded(line, line.startsWith('\ufeff') ? 1 : 0);
    if (text === '' || text === '\x1a') return;
    const isControl = text.startsWith(CONTROL_START);
    const idoc = this.add(line, number, isControl);
    if (idoc.error !== undefined) return;
    try {
      if (isControl) this.control(idoc, text);
      else this.data(idoc, text);
    } catch (error) {
      if (!(error instanceof ItemError)) throw error;
      idoc.error = `${this.unit} ${number} ${errorText(error)}`;
    }
  }

  badLine(error: string, content: Buffer, number: number): void {
    this.add(content, number, content.indexOf(this.rules.encoding.encode(CONTROL_START)) === 0).error ??= error;
  }

  /** A control record ends the IDoc before it, too. */
  end(): void {
    if (!this.open) return;
    const { value, line, lines, error } = this.open;
    this.open = undefined;
    if (error === undefined) return this.sink.item({ value, line });
    const { encode } = this.rules.encoding;
    const newline = encode('\n');
    const content = lines.flatMap((text) => [typeof text === 'string' ? encode(text) : text, newline]);
    this.sink.fault(error, Buffer.concat(content));
  }

  private add(line: string | Buffer, number: number, isControl: boolean): OpenIdoc {
    const { maxItemBytes } = this.rules;
    if (isControl) this.end();
    const idoc: OpenIdoc = (this.open ??= { line: number, lines: [], value: {}, parents: new Map(), size: 0 });
    // A line costs memory however short it is.
    idoc.size += Math.max(line.length, records.DATA_OFFSET);
    if (idoc.size > maxItemBytes) {
      idoc.error ??= `the IDoc at ${this.unit} ${idoc.line} ${overLimit(maxItemBytes)}`;
      idoc.lines = [];
    } else if (line.length > 0) idoc.lines.push(line);
    return idoc;
  }

  private control({ value }: OpenIdoc, text: string): void {
    if (!CONTROL_NAME.test(text))
      throw new ItemError(`starts with ${quoted(text.slice(0, 10))}; only EDI_DC40 control records are read`);
    checkLength(text, records.CONTROL_LENGTH);
    value[records.CONTROL] = records.readFields(text, records.CONTROL_LAYOUT);
    if (!this.rules.segmentNamed) value.segments = [];
  }

  private data({ value, parents }: OpenIdoc, text: string): void {
    if (!value[records.CONTROL]) throw new ItemError('comes before any EDI_DC40 control record; check "format"');
    checkLength(text, records.DATA_OFFSET + records.DATA_LENGTH);
    const record = records.readFields(text, records.DATA_LAYOUT) as Record<string, string | undefined>;
    const { SEGNAM: name = '', SEGNUM = '', PSGNUM = '', HLEVEL = '', SDATA = '' } = record;
    if (!records.SEGMENT_NAME.test(name) || /[^\d ]/.test(SEGNUM + PSGNUM + HLEVEL)) {
      throw new ItemError(`is not a data record: it starts with ${quoted(text)}`);
    }
    if (!this.rules.segmentNamed) return void (value.segments as Fields[]).push(record as Fields);
    const { type, fields: layout } = this.rules.segmentNamed(name);
    const fields = records.readFields(SDATA, layout);
    const number = Number(SEGNUM);
    const parent = (Number(PSGNUM) !== number && parents.get(Number(PSGNUM))) || { fields: value, level: 0 };
    if (parent.level >= records.MAX_LEVEL) throw new ItemError(`is nested more than ${records.MAX_LEVEL} levels deep`);
    const siblings = ownField(parent.fields, type) ?? (parent.fields[type] = []);
    if (!Array.isArray(siblings))
      throw new ItemError(`is a ${type}, which is also a field in the layout of its parent`);
    siblings.push(fields);
    if (number > 0) parents.set(number, { fields, level: parent.level + 1 });
  }
}

function checkLength(text: string, length: number): void {
  if (text.length <= length) return;
  throw new ItemError(
    `has ${text.length} characters, and a record of its kind has ${length}; check "encoding" and the line ends`,
  );
}
