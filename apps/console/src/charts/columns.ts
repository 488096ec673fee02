import type { History, HistoryPoint } from '#api';

const MINUTE_MS = 60_000;
const COLUMN_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440];
const MOST_COLUMNS = 120;
const COUNTERS = ['messages', 'items', 'delivered', 'dead', 'failures'] as const;

export type Figures = Omit<HistoryPoint, 'time'>;

export interface Span {
  fromMs: number;
  toMs: number;
}

/** Points in a row, taken together. All of its time was measured. */
export type Column = Span & Figures;

/** The sums of the counters, and the highest backlog. */
export function combined(all: Figures[]): Figures {
  const sum = { messages: 0, items: 0, delivered: 0, dead: 0, failures: 0, backlog: 0 };
  for (const figures of all) {
    for (const name of COUNTERS) sum[name] += figures[name];
    sum.backlog = Math.max(sum.backlog, figures.backlog);
  }
  return sum;
}

/** The range that was asked for, widened to whole steps. */
export function spanOf({ from, to, stepMs }: History): Span {
  return { fromMs: Math.floor(Date.parse(from) / stepMs) * stepMs, toMs: Math.ceil(Date.parse(to) / stepMs) * stepMs };
}

/** The shortest round length of time, from `leastMs`, of which no more than `most` fit in the span. */
export function roundLengthMs({ fromMs, toMs }: Span, most: number, leastMs = 0): number {
  const neededMs = Math.max(leastMs, (toMs - fromMs) / most);
  const minutes = COLUMN_MINUTES.find((length) => length * MINUTE_MS >= neededMs);
  return (minutes ?? Math.ceil(neededMs / MINUTE_MS / 1440) * 1440) * MINUTE_MS;
}

/** Where the stretch of `lengthMs` that holds a time begins, by this machine's time of day. */
export function startOf(atMs: number, lengthMs: number): number {
  return atMs - ((atMs - new Date(atMs).getTimezoneOffset() * MINUTE_MS) % lengthMs);
}

export function columnLengthMs(history: History): number {
  return roundLengthMs(spanOf(history), MOST_COLUMNS, history.stepMs);
}

/** A column ends early at a gap, so that none covers time that was not measured. */
export function columnsOf(history: History): Column[] {
  const lengthMs = columnLengthMs(history);
  const columns: Column[] = [];
  for (const point of history.points) {
    const [fromMs, last] = [Date.parse(point.time), columns.at(-1)];
    const toMs = fromMs + history.stepMs;
    if (last?.toMs === fromMs && startOf(fromMs, lengthMs) <= last.fromMs)
      Object.assign(last, combined([last, point]), { toMs });
    else columns.push({ ...combined([point]), fromMs, toMs });
  }
  return columns;
}

/** What the columns leave of the span. */
export function gapsOf(span: Span, columns: Span[]): Span[] {
  const starts = [span.fromMs, ...columns.map(({ toMs }) => toMs)];
  const gaps = starts.map((fromMs, at) => ({ fromMs, toMs: columns[at]?.fromMs ?? span.toMs }));
  return gaps.filter(({ fromMs, toMs }) => fromMs < toMs);
}
