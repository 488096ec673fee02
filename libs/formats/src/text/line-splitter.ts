import { overLimit } from '../faults';
import type { Reader } from '../format';
import type { TextReadSettings } from '../settings';
import { isCodePage } from './code-pages';
import { encodingNamed, misfit, type Encoding } from './encoding';
import { MARK_BYTES, NO_BYTES, withoutMark } from './text-stream';

/** Old transfer programs, and `copy` on Windows, end a file with it. */
const END_OF_FILE = '\x1a';

export interface LineSink {
  /** Every line that can be read, empty ones too. `ending` is what ended it, and is empty at the end of the message. */
  line(text: string, number: number, ending: string): void;
  /** A line with bytes that do not fit the encoding, or a line over the limit, whose `content` is then empty. */
  badLine(error: string, content: Buffer, number: number): void;
  /** After the last line. */
  end?(): void;
}

interface LineRules {
  encoding: Encoding;
  maxItemBytes: number;
  lf: Buffer;
  cr: Buffer;
  /** EBCDIC's own line end. */
  nl: Buffer | undefined;
}

/** Starts readers that cut a message at LF, CRLF and CR (and NL in EBCDIC), and decode each line by itself. */
export function lineSplitter(settings: TextReadSettings): (sink: LineSink) => Reader {
  const encoding = encodingNamed(settings.encoding);
  const rules: LineRules = {
    encoding,
    maxItemBytes: settings.maxItemBytes,
    lf: encoding.encode('\n'),
    cr: encoding.encode('\r'),
    nl: isCodePage(settings.encoding) ? encoding.encode('\u0085') : undefined,
  };
  return (sink) => new LineSplitter(rules, sink);
}

class LineSplitter implements Reader {
  private number = 0;
  private started = false;
  /** Bytes whose meaning depends on the next: the start of a byte order mark, a CR, half a UTF-16 unit. */
  private undecided: Buffer = NO_BYTES;
  private parts: Buffer[] = [];
  private partBytes = 0;

  constructor(
    private readonly rules: LineRules,
    private readonly sink: LineSink,
  ) {}

  push(chunk: Buffer): void {
    this.split(this.undecided.length > 0 ? Buffer.concat([this.undecided, chunk]) : chunk, false);
  }

  end(): void {
    this.split(this.undecided, true);
    this.sink.end?.();
  }

  private split(bytes: Buffer, last: boolean): void {
    const { encoding, lf, cr, nl } = this.rules;
    if (!this.started) {
      this.undecided = bytes;
      if (bytes.length < MARK_BYTES && !last) return;
      bytes = withoutMark(bytes, encoding);
      this.started = true;
    }
    const unit = lf.length;
    let limit = last ? bytes.length : bytes.length - (bytes.length % unit);
    let start = 0;
    let nextLf = -1;
    let nextCr = -1;
    let nextNl = nl ? -1 : Infinity;
    while (start < limit) {
      if (nextLf < start) nextLf = find(bytes, lf, start);
      if (nextCr < start) nextCr = find(bytes, cr, start);
      if (nl && nextNl < start) nextNl = find(bytes, nl, start);
      const end = Math.min(nextLf, nextCr, nextNl);
      if (end >= limit) break;
      if (end === nextCr && end + unit === limit && !last) {
        limit = end;
        break;
      }
      const ending = end !== nextCr ? '\n' : Math.min(nextLf, nextNl) === end + unit ? '\r\n' : '\r';
      this.finish(bytes, start, end, ending);
      start = end + ending.length * unit;
    }
    this.undecided = limit < bytes.length ? bytes.subarray(limit) : NO_BYTES;
    if (!last) this.keep(bytes, start, limit);
    else if (start < limit || this.partBytes > 0) this.finish(bytes, start, limit, '');
  }

  private keep(bytes: Buffer, start: number, end: number): void {
    if (start === end) return;
    this.partBytes += end - start;
    if (this.partBytes > this.rules.maxItemBytes) this.parts = [];
    else this.parts.push(bytes.subarray(start, end));
  }

  private finish(bytes: Buffer, start: number, end: number, ending: string): void {
    const { encoding, maxItemBytes } = this.rules;
    const number = ++this.number;
    const size = this.partBytes + end - start;
    if (this.partBytes > 0) {
      this.keep(bytes, start, end);
      [bytes, start, end] = [Buffer.concat(this.parts), 0, size];
      this.parts = [];
      this.partBytes = 0;
    }
    if (size > maxItemBytes) return this.sink.badLine(`line ${number} ${overLimit(maxItemBytes)}`, NO_BYTES, number);
    const text = encoding.decode(bytes, start, end);
    if (ending === '' && text?.endsWith(END_OF_FILE)) this.sink.line(text.slice(0, -1), number, ending);
    else if (text !== undefined) this.sink.line(text, number, ending);
    else this.sink.badLine(`line ${number} ${misfit(encoding)}`, Buffer.from(bytes.subarray(start, end)), number);
  }
}

function find(bytes: Buffer, unit: Buffer, from: number): number {
  let at = unit.length === 1 ? bytes.indexOf(unit[0] as number, from) : bytes.indexOf(unit, from);
  while (at > 0 && at % unit.length !== 0) at = bytes.indexOf(unit, at + 1);
  return at < 0 ? Infinity : at;
}
