/** A cell that calls its row a total. */
export interface TotalLabel {
  index: number;
  text: string;
  /** It says nothing else, as `Grand total:` does and `Total Care` does not. */
  plain: boolean;
  /** It is plain, and could not be a name. */
  certain: boolean;
}

const TOTAL_WORDS = new Set(
  [
    'total totals subtotal subtotals sum totale totali subtotale somma totales suma totais soma totaux somme',
    'summe summen zwischensumme gesamtsumme endsumme gesamt insgesamt gesamtbetrag gesamtergebnis',
    'totaal subtotaal eindtotaal totalen totalt summa delsumma yhteensä razem ogółem celkem összesen toplam',
    'итого всего σύνολο 合計 合计 小計 小计 総計 總計 总计 합계 소계',
  ].flatMap((words) => words.split(' ')),
);
/** Words that go with those, and name nothing. */
const FILLERS = new Set(
  'grand sub sous overall general général generale generaal geral all alle amount of net netto gross brutto eur usd gbp chf'.split(
    ' ',
  ),
);
const NAMES = /^(?:total|sum|suma|soma|somme)$/i;
/** Finds every one of `TOTAL_WORDS`. It runs on each line, so it is kept short. */
const HINT = /tota|s[uo]m|gesamt|yhteen|razem|celkem|toplam|[óöÖÓ][łsŁS][esES]|того|сего|νολο|[計计계]/i;
const LONGEST_LABEL = 80;

/** The first cell of a row that calls it a total. `line` is the row's text. */
export function totalLabel(cells: string[], line: string): TotalLabel | undefined {
  if (!HINT.test(line)) return undefined;
  const index = cells.findIndex(
    (cell) => cell.length <= LONGEST_LABEL && HINT.test(cell) && wordsOf(cell).some((word) => TOTAL_WORDS.has(word)),
  );
  const text = cells[index]?.trim();
  if (text === undefined) return undefined;
  const plain = namesNothing(text);
  return { index, text, plain, certain: plain && !NAMES.test(text) };
}

/** True for text that a row of totals may have, such as `Sum`, `EUR` or `(3 rows)`. */
export function namesNothing(cell: string): boolean {
  return wordsOf(cell.replace(/\(.*\)/, '')).every((word) => TOTAL_WORDS.has(word) || FILLERS.has(word));
}

function wordsOf(cell: string): string[] {
  return cell.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
}
