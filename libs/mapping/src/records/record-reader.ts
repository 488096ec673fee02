import type { Route } from '#config';
import type { Eventually } from '#core';
import { ANY_HEADER, nameTables, openReader, PieceReader, type ItemSink, type OpenReader, type Piece } from '#formats';
import { controlTotals } from './control-totals';
import { frameTypes } from './frame-types';
import { headerUseOf } from './header-use';
import { withMarkLookAhead } from './mark-look-ahead';
import { rowGatherer } from './row-gatherer';
import type { Found, Stage } from './stage';

/** Reads one message. Each result has to settle before the next piece is given. */
export interface RecordReader {
  read(piece: Piece): Eventually<void>;
}

export type OpenRecords = (sink: ItemSink) => RecordReader;

/**
 * A route's records: its format's items, with `read.verify` applied and gathered by `group`. `fields` is as for `openReader`.
 * They have a header if the route uses it, or `showsHeader`.
 */
export function openRecords(
  route: Pick<Route, 'read' | 'group' | 'tables'>,
  fields?: readonly string[],
  showsHeader = false,
): OpenRecords {
  const { read, group } = route;
  nameTables(route);
  // A group ends where the header changes.
  const headerUse = headerUseOf(route) ?? (showsHeader || group !== undefined ? ANY_HEADER : undefined);
  const open = withMarkLookAhead(read, openReader(read, fields, headerUse));
  const stages = [frameTypes(read), controlTotals(read), rowGatherer(read, group)].filter(
    (stage) => stage !== undefined,
  );
  if (stages.length === 0) return (sink) => new PieceReader(open, sink);
  return (sink) =>
    new StagedReader(
      open,
      stages.map((start) => start()),
      sink,
    );
}

class StagedReader implements RecordReader {
  private readonly reader: PieceReader;
  private readonly found: Found[] = [];

  constructor(
    open: OpenReader,
    private readonly stages: Stage[],
    private readonly sink: ItemSink,
  ) {
    const { found } = this;
    this.reader = new PieceReader(open, {
      item: (item) => found.push({ kind: 'item', item }),
      fault: (error, content, header) => found.push({ kind: 'fault', error, content, header }),
      drop: (note) => found.push({ kind: 'drop', note }),
      answer:
        sink.answer && ((answer, content, complaint) => found.push({ kind: 'answer', answer, content, complaint })),
      acknowledge: (acknowledgements) => sink.acknowledge?.(acknowledgements),
      frame: (kind, value, line) => found.push({ kind, value, line }),
    });
  }

  async read(piece: Piece): Promise<void> {
    let ends: Piece['ends'];
    try {
      this.reader.read(piece);
      ends = piece.ends;
    } finally {
      // What came before a fault goes on, so that the result does not depend on where pieces are cut.
      await this.pass(ends);
    }
  }

  private async pass(ends: Piece['ends']): Promise<void> {
    const { sink } = this;
    let passed = this.found.splice(0);
    for (const stage of this.stages) passed = await stage.pass(passed, ends);
    for (const found of passed) {
      if (found.kind === 'item') sink.item(found.item);
      else if (found.kind === 'fault') sink.fault(found.error, found.content, found.header);
      else if (found.kind === 'drop') sink.drop?.(found.note);
      else if (found.kind === 'answer') sink.answer?.(found.answer, found.content, found.complaint);
    }
  }
}
