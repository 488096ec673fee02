import { KiB, MessageError } from '#core';
import { overLimit } from '../faults';
import type { LineSink } from '../text/line-splitter';
import { isBlank } from './row';
import type { HeldLine } from './row-cutter';

/** As many as a spreadsheet has rows. */
const MAX_EMPTY_LINES = 2 ** 20;

/** So many of the lines that were passed on show what a row looks like. */
const COMPARED_LINES = 100;
const LONGEST_COMPARED = 16 * KiB;

interface SkippingSink extends Omit<LineSink, 'end'> {
  /** `above` has the last lines that were passed on. */
  end(skipped: HeldLine[], above: HeldLine[]): void;
}

/** Passes on all but the last `count` lines. Empty lines after those are not counted. */
export class LastLines implements LineSink {
  private readonly held: HeldLine[] = [];
  /** Of the held lines, those before this are passed on already. */
  private first = 0;
  private heldSize = 0;

  constructor(
    private readonly count: number,
    private readonly maxItemBytes: number,
    private readonly sink: SkippingSink,
  ) {}

  line(text: string, number: number, ending: string): void {
    this.hold({ text, number, ending });
  }

  badLine(error: string, content: Buffer, number: number): void {
    this.hold({ text: '', number, ending: '\n', bad: { error, content } });
  }

  end(): void {
    this.sink.end(this.held.slice(this.first), this.held.slice(0, this.first));
  }

  private hold(line: HeldLine): void {
    const { held, count, sink } = this;
    held.push(line);
    this.heldSize += sizeOf(line);
    while (held.length - this.first > count && (line.bad ?? !isBlank(line.text))) {
      const oldest = held[this.first++] as HeldLine;
      this.heldSize -= sizeOf(oldest);
      if (oldest.bad) sink.badLine(oldest.bad.error, oldest.bad.content, oldest.number);
      else sink.line(oldest.text, oldest.number, oldest.ending);
      if (sizeOf(oldest) > LONGEST_COMPARED) held[this.first - 1] = { ...oldest, text: '', bad: undefined };
    }
    if (this.first > count + COMPARED_LINES) this.first -= held.splice(0, this.first - COMPARED_LINES).length;
    if (held.length - this.first > count + MAX_EMPTY_LINES)
      throw new MessageError(
        `line ${line.number} follows ${MAX_EMPTY_LINES} empty lines, which is more than "skipLast" can wait for`,
      );
    if (this.heldSize > this.maxItemBytes)
      throw new MessageError(`what "skipLast" holds back at line ${line.number} ${overLimit(this.maxItemBytes)}`);
  }
}

function sizeOf({ text, bad }: HeldLine): number {
  return bad?.content.length ?? text.length;
}
