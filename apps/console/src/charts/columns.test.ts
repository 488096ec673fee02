import { columnsOf, gapsOf, spanOf } from './columns';

const MINUTE = 60_000;
const startMs = Date.parse('2027-01-05T00:00:00Z');
const iso = (minute) => new Date(startMs + minute * MINUTE).toISOString();
const minutesOf = ({ fromMs, toMs }) => [fromMs, toMs].map((atMs) => (atMs - startMs) / MINUTE);

test('columns add up their minutes, and leave out all time that was not measured', () => {
  const points = [3, 4, 5, 9, 13, 14, 15, 16].map((minute) => {
    return { time: iso(minute), messages: 1, items: minute, delivered: 0, dead: 0, failures: 0, backlog: 20 - minute };
  });
  const history = { from: iso(0), to: iso(1440), stepMs: MINUTE, points };
  const columns = columnsOf(history);
  expect(columns.map((column) => [...minutesOf(column), column.items, column.backlog])).toEqual([
    [3, 6, 12, 17],
    [9, 10, 9, 11],
    [13, 15, 27, 7],
    [15, 17, 31, 5],
  ]);
  expect(gapsOf(spanOf(history), columns).map(minutesOf)).toEqual([
    [0, 3],
    [6, 9],
    [10, 13],
    [17, 1440],
  ]);
});
