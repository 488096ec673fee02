// A line break within a segment comes from wrapping the file at a fixed width, and means nothing, or stood in a text.
import { isEnvelopeTag, type ReadDialect } from './dialect';
import type { Delimiters } from './segment';

/** How much of an interchange shows whether it is wrapped. */
export const SAMPLE_LENGTH = 16_384;

/** A line of such a length is taken as wrapped even if it is the only one. */
const USUAL_WIDTHS = [72, 76, 80, 100, 120, 128, 132, 256, 512, 1024];
/** A wrapped line may have lost a byte order mark, or the spaces at its end. */
const SLACK = 3;
const [LF, CR, NL] = [0x0a, 0x0d, 0x85];
const STARTS_INTERCHANGE = /^(?:UN[AB]|ISA)[^A-Z\d ]/;
const FINAL_UNA = /UNA.{6}$/;

/** Programs wrap by bytes, or by the characters of UTF-8. */
const MEASURES = [(line: string) => line.length, (line: string) => line.replace(/[\x80-\xbf]/g, '').length];

/** Tells, for a line that ends within a segment, whether wrapping ended it. */
type IsWrapped = (line: string) => boolean;

/** Takes the line breaks out of one message's segments. All text is raw. */
export class LineBreaks {
  /** By the first interchange, the latest that started a line, and the present one: wrapping may run across them. */
  private readonly tests: IsWrapped[] = [];
  /** The start of the line in which the text at hand begins. */
  private earlier = '';

  constructor(
    private readonly dialect: ReadDialect,
    private readonly breaks: string,
  ) {}

  /** An interchange starts at `start`, and `raw` has `SAMPLE_LENGTH` characters from there unless the message ends. */
  begin(raw: string, start: number, { terminator }: Delimiters): void {
    let test: IsWrapped | undefined;
    // The first line may start with a banner.
    const sample =
      (this.tests.length === 0 ? this.lineBefore(raw, start) : '') + raw.slice(start, start + SAMPLE_LENGTH);
    const startsLine = start > 0 ? this.isBreak(raw.charCodeAt(start - 1)) : this.earlier === '';
    this.tests.length = Math.min(this.tests.length, startsLine ? 1 : 2);
    this.tests.push((line) => (test ??= wrapping(this.linesOf(sample), terminator))(line));
  }

  /** The next text begins at `end` of this one. */
  passed(raw: string, end: number): void {
    this.earlier = this.lineBefore(raw, end);
  }

  /** `flat` is the segment from `start` to `end` without its line breaks. Each that stood between words becomes a space. */
  spaced(flat: string, raw: string, start: number, end: number, delimiters: Delimiters): string {
    const places: number[] = [];
    let length = 0;
    for (let from = start, at = start; at < end; at++) {
      if (!this.isBreak(raw.charCodeAt(at))) continue;
      length += at - from;
      if (at > from && !this.isWrapped(this.lineBefore(raw, at))) places.push(length);
      from = at + 1;
    }
    return places.length === 0 ? flat : withSpaces(flat, places, delimiters, this.dialect);
  }

  private isWrapped(line: string): boolean {
    for (const test of this.tests) if (test(line)) return true;
    return false;
  }

  private isBreak(code: number): boolean {
    return code === LF || code === CR || (code === NL && this.breaks.includes('\x85'));
  }

  private lineBefore(raw: string, end: number): string {
    const first = Math.max(end - SAMPLE_LENGTH, 0);
    let start = end;
    while (start > first && !this.isBreak(raw.charCodeAt(start - 1))) start--;
    return start > 0 ? raw.slice(start, end) : (this.earlier + raw.slice(0, end)).slice(-SAMPLE_LENGTH);
  }

  /** Up to the next interchange that starts a line. */
  private linesOf(sample: string): string[] {
    const lines: string[] = [];
    for (const [line] of sample.matchAll(new RegExp(`[^${this.breaks}]+`, 'g'))) {
      if (lines.length > 0 && STARTS_INTERCHANGE.test(line) && !FINAL_UNA.test(lines.at(-1) as string)) break;
      if (line.search(FINAL_UNA) !== 0) lines.push(line);
    }
    return lines;
  }
}

function wrapping(lines: string[], terminator: string): IsWrapped {
  const tests = MEASURES.map((measure): IsWrapped => {
    const width = lines.reduce((longest, line) => Math.max(longest, measure(line)), 0);
    const isFull = (line: string) => measure(line) >= width - SLACK && measure(line) <= width;
    const ended = measure(lines.at(-1) ?? '') === width ? lines : lines.slice(0, -1);
    const full = ended.filter(isFull).length;
    const first = ended.find((line) => isFull(line) || !line.endsWith(terminator)) ?? '';
    if (full >= 2 && full * 2 > ended.length && isFull(first)) return isFull;
    return (line) => measure(line) >= width && USUAL_WIDTHS.includes(measure(line));
  });
  return (line) => tests.some((test) => test(line));
}

/** Puts a space at each of `places` that lies within a text. Codes and numbers have no words to keep apart. */
function withSpaces(flat: string, places: number[], delimiters: Delimiters, dialect: ReadDialect): string {
  const { element, component, repetition, release } = delimiters;
  const tag = flat.slice(0, Math.max(flat.indexOf(element), 0));
  if (isEnvelopeTag(dialect, tag)) return flat;
  const marks = [element, component, repetition].filter(Boolean);
  const parts: string[] = [];
  const released = new Set<number>();
  let [copied, next, number, start] = [0, 0, 0, 0];
  for (let at = 0; at <= flat.length && next < places.length; at++) {
    if (flat[at] === release && at + 1 < flat.length) {
      released.add(++at);
      continue;
    }
    const mark = at === flat.length ? element : marks.find((candidate) => flat.startsWith(candidate, at));
    if (mark === undefined) continue;
    const isText = dialect.texts.has(`${tag}0${number}`) || /[a-z]|\S \S/.test(flat.slice(start, at));
    for (let place = places[next]; place !== undefined && place <= at; place = places[++next]) {
      const apart = place <= start || place === at || flat[place - 1] === ' ' || flat[place] === ' ';
      if (apart || !isText || released.has(place)) continue;
      parts.push(flat.slice(copied, place));
      copied = place;
    }
    if (mark === element) number++;
    start = at + mark.length;
  }
  return [...parts, flat.slice(copied)].join(' ');
}
