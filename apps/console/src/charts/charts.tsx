import { useState } from 'preact/hooks';
import type { EventEntry, History } from '#api';
import { Table } from '../parts/panel';
import { showRange } from '../parts/range-picker';
import { count, duration } from '../wording';
import { Chart, type Series } from './chart';
import { columnLengthMs, columnsOf, combined, gapsOf, spanOf, type Column, type Span } from './columns';
import { spanText, TimeAxis } from './time-axis';

/** A drag over less of the width than this is a click. */
const LEAST_DRAG = 0.01;

const CHARTS: Record<string, Series[]> = {
  Items: [
    { name: 'In', figure: 'items', tone: 'quiet' },
    { name: 'Delivered', figure: 'delivered', tone: 'good' },
  ],
  Backlog: [{ name: 'Highest', figure: 'backlog', tone: 'busy' }],
  Failures: [
    { name: 'Failed attempts', figure: 'failures', tone: 'warn' },
    { name: 'New dead letters', figure: 'dead', tone: 'bad' },
  ],
};

function FigureTable({ columns, gaps }: { columns: Column[]; gaps: Span[] }) {
  const figures = ['messages', 'items', 'delivered', 'backlog', 'failures', 'dead'] as const;
  const rows: (Span | Column)[] = [...columns, ...gaps].sort((one, other) => other.fromMs - one.fromMs);
  return (
    <Table columns={['Time', '#Messages', '#Items', '#Delivered', '#Backlog', '#Failed attempts', '#Dead']}>
      {rows.map((row) => (
        <tr key={row.fromMs}>
          <td>{spanText(row)}</td>
          {'items' in row ? (
            figures.map((name) => (
              <td key={name} class="number">
                {count(row[name])}
              </td>
            ))
          ) : (
            <td class="number muted" colSpan={figures.length}>
              Not measured
            </td>
          )}
        </tr>
      ))}
    </Table>
  );
}

/** The charts of one range. Pointing at them gives the figures of a column, and dragging over them narrows the range. */
export function Charts({ history, events, outages }: { history: History; events: EventEntry[]; outages: Span[] }) {
  const [pointer, setPointer] = useState<{ atMs: number; pressedAtMs?: number }>();
  const [hasTable, setHasTable] = useState(false);
  const [span, columns] = [spanOf(history), columnsOf(history)];
  const plot = { span, columns, gaps: gapsOf(span, columns), outages };

  const { atMs = NaN, pressedAtMs = NaN } = pointer ?? {};
  const isDragged = Math.abs(atMs - pressedAtMs) > LEAST_DRAG * (span.toMs - span.fromMs);
  const dragged = isDragged ? { fromMs: Math.min(atMs, pressedAtMs), toMs: Math.max(atMs, pressedAtMs) } : undefined;
  const pointed = dragged ?? [...columns, ...plot.gaps].find(({ fromMs, toMs }) => fromMs <= atMs && atMs < toMs);
  const summed = columns.filter(({ fromMs, toMs }) => !pointed || (fromMs < pointed.toMs && pointed.fromMs < toMs));
  const shown = summed.length > 0 ? combined(summed) : undefined;

  function follow({ currentTarget, clientX, buttons }: PointerEvent) {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    const timeMs = Math.round(span.fromMs + ((clientX - left) / width) * (span.toMs - span.fromMs));
    setPointer((last) => ({ atMs: timeMs, pressedAtMs: buttons === 1 ? (last?.pressedAtMs ?? timeMs) : undefined }));
  }
  function release() {
    setPointer(undefined);
    if (dragged) showRange({ from: new Date(dragged.fromMs).toISOString(), to: new Date(dragged.toMs).toISOString() });
  }

  return (
    <>
      <div
        class="charts"
        onPointerDown={follow}
        onPointerMove={follow}
        onPointerUp={release}
        onPointerLeave={() => setPointer(undefined)}
      >
        <p>
          <strong>{spanText(pointed ?? span)}</strong> {!shown && <span class="muted">Not measured</span>}
        </p>
        {Object.entries(CHARTS).map(([title, series]) => (
          <Chart key={title} {...{ title, series, plot, shown, pointed }} />
        ))}
        <TimeAxis span={span} events={events} />
      </div>
      <footer>
        <small>
          A bar is up to {duration(columnLengthMs(history))}. Grey was not measured, red is an outage, and dots are
          events. Drag to look closer.
        </small>
        <button aria-expanded={hasTable} onClick={() => setHasTable(!hasTable)}>
          Table
        </button>
      </footer>
      {hasTable && <FigureTable columns={columns} gaps={plot.gaps} />}
    </>
  );
}
