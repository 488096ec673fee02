// How a message's bytes reach a format's reader: in the splitter, in `millrace read` and `test`, and for a correction.
import { KiB, MessageError, pauseIfDue, type Eventually } from '#core';
import type { ItemSink, OpenReader, Reader } from './format';
import { inMember, membersOf, type Packed } from './wrappers/unwrap';

/** How much is read between checks of whether a bulk is full, or other work is waiting for the event loop. */
const PIECE_BYTES = 32 * KiB;
const NOTHING = Buffer.alloc(0);

/** Some of a message's content. `ends` says what is over after it. */
export interface Piece {
  bytes: Buffer;
  ends?: 'member' | 'message';
  /** Work for the reader, in place of bytes. */
  step?: (reader: Reader) => void;
  /** The name of the member that it is of, if that has one. */
  member?: string;
}

/** Unwraps a message and cuts it into pieces. Other work gets its turn between them. */
export async function* piecesOf(packed: Packed): AsyncIterable<Piece> {
  let latest: { name?: string } | undefined;
  for await (const member of membersOf(packed)) {
    if (latest) yield { bytes: NOTHING, ends: 'member', member: latest.name };
    latest = member;
    for await (const chunk of member.chunks) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        yield { bytes: chunk.subarray(start, start + PIECE_BYTES), member: member.name };
        await pauseIfDue();
      }
    }
    let steps: AsyncIterable<() => void> | undefined;
    yield { bytes: NOTHING, step: (reader) => (steps = reader.steps?.()), member: member.name };
    for await (const step of steps ? failingInStep(steps) : []) {
      yield { bytes: NOTHING, step, member: member.name };
      await pauseIfDue();
    }
  }
  yield { bytes: NOTHING, ends: 'message', member: latest?.name };
}

/** A failure between steps is the reader's too, so it has to reach the caller as one of reading a piece. */
async function* failingInStep(steps: AsyncIterable<() => void>): AsyncIterable<() => void> {
  try {
    yield* steps;
  } catch (error) {
    yield () => {
      throw error;
    };
  }
}

/**
 * Gives each piece to `read`. An archive or a PGP message shows damage only after its content, so if that content cannot
 * be read, the rest is still unwrapped, and any damage is given as the cause instead.
 */
export async function readPieces(packed: Packed, read: (piece: Piece) => Eventually<void>): Promise<void> {
  let failure: MessageError | undefined;
  for await (const piece of piecesOf(packed)) {
    try {
      if (!failure) await read(piece);
    } catch (error) {
      if (!(error instanceof MessageError && packed.wrapper?.hasMembers)) throw error;
      failure = piece.member === undefined ? error : new MessageError(inMember(piece.member, error.message));
    }
    if (failure && piece.ends) throw failure;
  }
}

/** Gives a message's pieces to a format's reader, and opens a new one for each member. Faults name their member. */
export class PieceReader {
  private reader?: Reader;

  constructor(
    private readonly open: OpenReader,
    private readonly sink: ItemSink,
  ) {}

  read({ bytes, ends, member, step }: Piece): void {
    const reader = (this.reader ??= this.open(member === undefined ? this.sink : sinkOfMember(this.sink, member)));
    if (bytes.length > 0) reader.push(bytes);
    step?.(reader);
    if (!ends) return;
    this.reader = undefined;
    reader.end();
  }
}

function sinkOfMember(sink: ItemSink, member: string): ItemSink {
  return {
    item: (item) => sink.item(item),
    fault: (error, content, header) => sink.fault(inMember(member, error), content, header),
    answer:
      sink.answer &&
      ((answer, content, complaint) => sink.answer?.(answer, content, complaint && inMember(member, complaint))),
    frame: (...record) => sink.frame?.(...record),
    acknowledge: (acknowledgements) => sink.acknowledge?.(acknowledgements),
    drop: (note) => sink.drop?.(inMember(member, note)),
  };
}
