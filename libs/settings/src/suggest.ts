/** Insertions, deletions, replacements and swaps of neighbours that turn one word into the other. */
function editDistance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number) => rows[i]?.[j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    const row: number[] = (rows[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swap);
    }
  }
  return at(a.length, b.length);
}

const letters = (word: string) => word.toLowerCase().replace(/[-_ ]/g, '');

/** The known word that `written` is most likely a slip for, if any is near. */
export function closest(written: string, known: readonly string[]): string | undefined {
  const word = letters(written).slice(0, 100);
  const [best] = known
    .map((candidate) => ({ candidate, distance: editDistance(word, letters(candidate)) }))
    .sort((a, b) => a.distance - b.distance);
  if (best && best.distance <= Math.min(3, Math.max(1, Math.floor(word.length / 3)))) return best.candidate;
  const overlaps = (other: string) => other.length >= 3 && (other.startsWith(word) || word.startsWith(other));
  return word.length >= 3 ? known.find((candidate) => overlaps(letters(candidate))) : undefined;
}

/** A sentence to append, with its leading space, or nothing. */
export function didYouMean(written: string, known: readonly string[]): string {
  const match = closest(written, known);
  return match === undefined ? '' : ` Did you mean ${match}?`;
}
