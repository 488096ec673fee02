export { counted } from '#core';

/** Control characters, and those that turn the direction of what follows. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Users' text on one line, so that a terminal shows it and does not obey it. */
export function asText(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** The same for content, which keeps its lines and tabs. */
export function asLines(text: string): string {
  return text
    .replace(/\r\n/g, '\n')
    .replace(UNSAFE, (character) => ('\n\t'.includes(character) ? character : escaped(character)));
}

/** Columns that line up, with numbers to the right. */
export function table(rows: (string | number | undefined)[][], indent = ''): string[] {
  const texts = rows.map((row) =>
    row.map((cell = '') => (typeof cell === 'number' ? cell.toLocaleString('en') : asText(cell))),
  );
  const widths: number[] = [];
  const numeric: boolean[] = [];
  texts.forEach((row, at) =>
    row.forEach((text, column) => {
      widths[column] = Math.max(widths[column] ?? 0, text.length);
      numeric[column] ||= typeof rows[at]?.[column] === 'number';
    }),
  );
  const padded = (text: string, column: number) => text[numeric[column] ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return texts.map((row) => (indent + row.map(padded).join('  ')).trimEnd());
}

/** Replaces the line that shows progress, if there is a terminal to show it. Empty text clears it. */
export function drawProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\x1b[K${text}\r`);
}
