import { isBlank } from './row';
import { addNumber, readingsOf } from './sums';
import { namesNothing, type TotalLabel } from './total-labels';

/** `wrong` has the shape of a total without the sums, and `unclear` has sums but the shape of data. */
export type RowKind = 'total' | 'data' | 'wrong' | 'unclear';

/** The sums of the rows so far. Each column has two, as `addNumber` makes them. */
interface Mark {
  rows: number;
  sums: number[];
}

/** How a labelled row's numbers compare with the rows since one mark. */
interface Match {
  rows: number;
  sums: number;
  /** Numbers that a total would have, but that prove little: the count of the rows, or a sum of zero. */
  hints: number;
  /** Numbers that are not those, nor an average, a share or a repeat of the row above. */
  misses: number;
}

/** How many earlier totals a subtotal may reach back over. */
const MAX_MARKS = 256;
/** A column that starts with this many texts is not summed. */
const TEXT_CELLS = 1000;
/** Doubles lose about this much in a long sum. */
const DRIFT = 1e-11;
const SUM_FORMULA = /^=\s*(?:SUM|SUBTOTAL|TEILERGEBNIS|SOM)\p{L}*\(/iu;
const PLACEHOLDER = /^\s*(?:[-–—]*|n\/a)\s*$/i;
const NO_NAME = /^\s*(?:\d+ \p{L}+|(?:all|alle|tous) .*|[-\d.,]+ ?%)\s*$/iu;

/** Keeps the sums of a table's columns, to tell a row of totals from data that is only named so. */
export class Totals {
  private readonly now: Mark;
  /** The start of the table, and of each group since. */
  private readonly marks: Mark[];
  /** 1 for a column that has been empty in a row of data. */
  private readonly wasEmpty: number[];
  /** How many cells of a column have been text, while none has been a number. */
  private readonly texts: number[];
  private previous: string[] = [];
  private missedRows = false;

  constructor(private readonly width: number) {
    this.now = { rows: 0, sums: zeros(2 * width) };
    this.marks = [{ rows: 0, sums: zeros(2 * width) }];
    this.wasEmpty = zeros(width);
    this.texts = zeros(width);
  }

  /** A row of data, which has a cell for each column. */
  add(cells: string[]): void {
    const { now, width, texts } = this;
    for (let index = 0; index < width; index++) {
      const cell = cells[index] as string;
      if (cell === '') this.wasEmpty[index] = 1;
      else if (texts[index] !== TEXT_CELLS)
        texts[index] = addNumber(cell, now.sums, 2 * index) ? -Infinity : (texts[index] as number) + 1;
    }
    now.rows++;
    this.previous = cells;
  }

  /** A row could not be read, so no sum after it can be checked. */
  missRow(): void {
    this.missedRows = true;
  }

  startGroup(): void {
    const { marks, now } = this;
    if (marks.length >= MAX_MARKS) marks.splice(1, 1);
    marks.push({ rows: now.rows, sums: now.sums.slice() });
  }

  /** `isLast` is true unless data follows at once. */
  judge(cells: string[], label: TotalLabel, isLast: boolean): RowKind {
    if (this.now.rows === 0) return 'data';
    const { plain, certain } = label;
    const { hasGap, hasName, numbers } = this.shapeOf(cells, label);
    // A row that is filled as data is can be a total only by its place, and by a label that leaves little doubt.
    const isFilled = hasName && !hasGap;
    if (numbers.length === 0 || (isFilled && !(isLast && (certain || (plain && label.index === 0))))) return 'data';
    const { rows, sums, hints, misses } = this.marks
      .filter((mark) => mark.rows < this.now.rows)
      .map((mark) => this.match(cells, numbers, mark))
      .reduce((best, match) => (match.sums > best.sums || match.misses < best.misses ? match : best));
    const addsUp = sums > 0 && misses === 0;
    const above = this.previous[label.index]?.trim() ?? '';
    // A spreadsheet calls the subtotal of North `North Total`.
    const namesGroup = above !== '' && above !== label.text && label.text.includes(above);

    if (hasName) {
      if (!addsUp || rows === 1) return 'data';
      return certain || namesGroup || (plain && isLast && hasGap) ? 'total' : 'unclear';
    }
    if (hasGap) {
      if (addsUp ? plain || namesGroup : plain && hints > 0 && misses === 0) return 'total';
      if (addsUp && rows > 1) return isLast ? 'total' : 'unclear';
      return plain && (isLast || certain || sums > 0) ? 'wrong' : 'data';
    }
    if (addsUp && (certain || (rows > 1 && (namesGroup || (plain && isLast))))) return 'total';
    if (sums > 0 && (rows > 1 || namesGroup || (plain && isLast))) return 'unclear';
    if (certain && isLast && rows > 1 && !this.missedRows) return 'wrong';
    return plain && isLast && this.missedRows ? 'unclear' : 'data';
  }

  /** A gap is an empty cell where data never has one. A name is text that is neither a label nor that of the row above. */
  private shapeOf(cells: string[], label: TotalLabel): { hasGap: boolean; hasName: boolean; numbers: number[] } {
    const shape = { hasGap: false, hasName: false, numbers: [] as number[] };
    for (let index = 0; index < this.width; index++) {
      const [cell = '', above = ''] = [cells[index], this.previous[index]];
      if (index === label.index) continue;
      if (PLACEHOLDER.test(cell)) shape.hasGap ||= !this.wasEmpty[index] && !isBlank(above) && cell !== above;
      else if (readingsOf(cell) || SUM_FORMULA.test(cell)) shape.numbers.push(index);
      else shape.hasName ||= cell !== above && !namesNothing(cell) && !NO_NAME.test(cell);
    }
    return shape;
  }

  private match(cells: string[], numbers: number[], mark: Mark): Match {
    const match = { rows: this.now.rows - mark.rows, sums: 0, hints: 0, misses: 0 };
    for (const index of numbers) {
      const [cell = '', above = ''] = [cells[index], this.previous[index]];
      const readings = readingsOf(cell);
      const isShare = (divisor: number) =>
        readings?.some(({ value, rounding }, reading) => {
          const all = this.now.sums[2 * index + reading] as number;
          const sum = all - (mark.sums[2 * index + reading] as number);
          return Math.abs(sum / divisor - value) <= rounding + DRIFT * Math.max(Math.abs(all), 1);
        });
      // Rows are numbered in the first column, and 3 after 1 and 2 is no sum.
      if (index === 0 && Number(cell) === Number(above) + 1) match.misses++;
      else if (readings?.[0]?.value === 0 && isShare(1)) match.hints++;
      else if (!readings || isShare(1)) match.sums++;
      else if (readings[0]?.value === match.rows) match.hints++;
      else if (cell !== above && !isShare(match.rows)) match.misses++;
    }
    return match;
  }
}

function zeros(length: number): number[] {
  return new Array<number>(length).fill(0);
}
