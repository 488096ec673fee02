import type { CompletenessTest } from '../detection/sample';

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

export function endsRow({ quote, delimiter }: { quote: string; delimiter?: string }): CompletenessTest {
  return async (sample) => {
    if (!sample.endsLine) return false;
    const mayLackRows = sample.isSmall && sample.head.split('\n', FEW_LINES).length < FEW_LINES;
    if (mayLackRows && !(await sample.readsToEnd({ faultsCount: true }))) return false;
    return quote === '' || !sample.isScannable || !(await sample.scan(new Quotes(quote, delimiter))).isOpen;
  };
}
