// How a message's bytes reach a format's reader: in the splitter, in `millrace read` and `test`, and for a correction.
import { KiB, pauseIfDue } from '#core';
import type { ItemSink, OpenReader, Reader } from './format';
import { membersOf, type Packed } from './wrappers/unwrap';

/** How much is read between checks of whether a bulk is full, or other work is waiting for the event loop. */
const PIECE_BYTES = 32 * KiB;
const NOTHING = Buffer.alloc(0);

/** Some of a message's content. `ends` says what is over after it. */
export interface Piece {
  bytes: Buffer;
  ends?: 'member' | 'message';
  /** Work for the reader, in place of bytes. */
  step?: (reader: Reader) => void;
}

/** Unwraps a message and cuts it into pieces. Other work gets its turn between them. */
export async function* piecesOf(packed: Packed): AsyncIterable<Piece> {
  let isFirst = true;
  for await (const member of membersOf(packed)) {
    if (!isFirst) yield { bytes: NOTHING, ends: 'member' };
    isFirst = false;
    for await (const chunk of member) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        yield { bytes: chunk.subarray(start, start + PIECE_BYTES) };
        await pauseIfDue();
      }
    }
    let steps: AsyncIterable<() => void> | undefined;
    yield { bytes: NOTHING, step: (reader) => (steps = reader.steps?.()) };
    for await (const step of steps ?? []) {
      yield { bytes: NOTHING, step };
      await pauseIfDue();
    }
  }
  yield { bytes: NOTHING, ends: 'message' };
}

/** Gives a message's pieces to a format's reader, and opens a new one for each member. */
export class PieceReader {
  private reader?: Reader;

  constructor(
    private readonly open: OpenReader,
    private readonly sink: ItemSink,
  ) {}

  read({ bytes, ends, step }: Piece): void {
    const reader = (this.reader ??= this.open(this.sink));
    if (bytes.length > 0) reader.push(bytes);
    step?.(reader);
    if (!ends) return;
    this.reader = undefined;
    reader.end();
  }
}
