// The text of a copybook as words, in each of the formats that it may have been saved in.

export interface Token {
  text: string;
  line: number;
}

/** A fault at a line of a copybook. */
export class CopybookError extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

const INDICATOR_COLUMN = 6;
const RIGHT_MARGIN = 72;
const TAB_COLUMNS = 8;

const QUOTED = `'(?:[^']|'')*'|"(?:[^"]|"")*"`;
export const LITERAL = new RegExp(`^([a-z]{0,2})(${QUOTED})$`, 'i');
/** A comment, a literal, a separator, or a word without the separator after it. */
const TOKEN = new RegExp(`\\*>.*|[a-z]{0,2}(?:${QUOTED})|[,;]|\\S+?(?=[.,;]?(?:\\s|\\*>|$))`, 'gi');
const NO_WORD = /^(?:\*>|[,;]$|(?:EJECT|SKIP[123])$)/i;
const COMMENT_LINE = /^\s*(?:\*|\/(?:\s|\*|$)|>>\s*SOURCE\b|(?:EJECT|SKIP[123])\s*\.?\s*$)/i;

/**
 * The words in free format, in reference format, and in reference format without its right margin. Sequence numbers
 * and what stands in columns 73 to 80 are no valid entries, so only a fitting reading can be parsed.
 */
export function* readingsOf(text: string): Iterable<Token[]> {
  const lines = text
    .replace(/^\ufeff/, '')
    .replaceAll('\x1a', '')
    .split(/\r\n|[\r\n\u0085]/)
    .map((line, index) => ({ text: withoutTabs(line), line: index + 1 }));
  yield tokensOf(lines);
  yield tokensOf(referenceFormat(lines, RIGHT_MARGIN));
  yield tokensOf(referenceFormat(lines, Infinity));
}

function withoutTabs(line: string): string {
  return line.split('\t').reduce((text, next) => text + ' '.repeat(TAB_COLUMNS - (text.length % TAB_COLUMNS)) + next);
}

/** The program text of the lines, with each continuation joined to its start. */
function referenceFormat(lines: Token[], margin: number): Token[] {
  const joined: Token[] = [];
  /** What the latest line lacks up to the margin, which is part of a literal that it leaves open. */
  let spaces = 0;
  for (const { text: whole, line } of lines) {
    const indicator = whole.charAt(INDICATOR_COLUMN);
    const text = whole.slice(INDICATOR_COLUMN + 1, margin);
    const previous = joined.at(-1);
    if (/[*/]/.test(indicator) || (/d/i.test(indicator) && text.startsWith(' '))) continue;
    if (indicator === '-' && previous) previous.text = continued(previous.text, spaces, text.trimStart());
    else if ((indicator + text).trim() === '') continue;
    // Text that starts in column 7 or runs through it would lose its start.
    else joined.push({ text: indicator === ' ' ? text : whole.slice(0, margin), line });
    spaces = Math.max(RIGHT_MARGIN - whole.length, 0);
  }
  return joined;
}

function continued(start: string, spaces: number, rest: string): string {
  if (!/^['"]/.test(rest)) return start.trimEnd() + rest;
  const isOpen = /['"]/.test(start.replace(new RegExp(QUOTED, 'g'), ''));
  const endsInQuote = spaces === 0 && /['"]$/.test(start);
  return isOpen || endsInQuote ? start + ' '.repeat(spaces) + rest.slice(1) : `${start} ${rest}`;
}

function tokensOf(lines: Token[]): Token[] {
  return lines.flatMap(({ text, line }) =>
    COMMENT_LINE.test(text)
      ? []
      : (text.match(TOKEN) ?? []).flatMap((word) => (NO_WORD.test(word) ? [] : { text: word, line })),
  );
}
