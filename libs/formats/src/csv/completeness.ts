import { Sample, type CompletenessTest } from '../detection/sample';
import { lineSplitter } from '../text/line-splitter';
import { csvLines } from './reader';
import type { CsvSettings } from './settings';

/** A table of fewer lines may be nothing but a title and a header so far. */
const FEW_LINES = 10;

/** Follows CSV text, to tell whether it ends within a quoted cell. A quote in the middle of a cell opens none. */
class Quotes {
  isOpen = false;
  private previous = '\n';
  private readonly beforeOpening: string;

  constructor(
    private readonly quote: string,
    delimiter = ',;|\t',
  ) {
    this.beforeOpening = `\r\n${delimiter}${quote}`;
  }

  push(text: string): void {
    for (let at = text.indexOf(this.quote); at >= 0; at = text.indexOf(this.quote, at + 1)) {
      this.isOpen = !this.isOpen && this.beforeOpening.includes(text[at - 1] ?? this.previous);
    }
    this.previous = text.at(-1) ?? this.previous;
  }
}

function endsRow({ quote, escape, delimiter }: CsvSettings): CompletenessTest {
  return async (sample) => {
    if (!sample.endsLine) return false;
    const mayLackRows = sample.isSmall && sample.head.split('\n', FEW_LINES).length < FEW_LINES;
    if (mayLackRows && !(await sample.readsToEnd({ faultsCount: true }))) return false;
    // Only the reader can tell which quotes are escaped.
    if (escape) return !sample.isScannable || sample.readsToEnd();
    return quote === '' || !sample.isScannable || !(await sample.scan(new Quotes(quote, delimiter))).isOpen;
  };
}

/** While the last line reads as a row, it may be data that `skipLast` would lose. */
function endsWithFooter(settings: CsvSettings): CompletenessTest {
  const split = lineSplitter(settings);
  const unskipped = { ...settings, skipLast: 0 };
  return async (sample) => {
    if (!sample.isScannable || !(await sample.readsToEnd())) return false;
    const withFooter = await Sample.of(sample.content, (sink) => split(csvLines(unskipped, sink)), settings.encoding);
    return !(await withFooter.readsToEnd());
  };
}

export function completenessOf(settings: CsvSettings): CompletenessTest | undefined {
  const { trailer, header, records, skipLast, verify } = settings;
  if (trailer) return (sample) => sample.endsLine && sample.readsToEnd();
  // An item may get further rows, further rows would lack the header record, and `verify` needs all rows.
  if (records?.some(({ each }) => each) || typeof header === 'object' || verify) return undefined;
  return skipLast > 0 ? endsWithFooter(settings) : endsRow(settings);
}
