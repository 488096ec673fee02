import { isScalar, LineCounter, parseDocument, visit, type Alias, type Node, type YAMLError } from 'yaml';
import type { Problem } from '#settings';

const QUOTE_IT = "Put single quotes around the whole value, as in name: '{key}-{seq}.csv' or match: '*.xml'.";
const NEEDS_QUOTES = `YAML gives a character in this value a meaning of its own, so it needs quotes. ${QUOTE_IT}`;
const MISALIGNED = 'The indentation is wrong, or a colon and the space after it are missing.';

export interface Syntax {
  root: Node | null;
  /** The node that each alias stands for. */
  anchored: Map<Alias, Node>;
  /** By name. */
  anchors: Map<string, Node>;
  lines: LineCounter;
  /** At most one for each line. With any, the tree is not what its author meant. */
  problems: Problem[];
}

const count = (line: string, pattern: RegExp) => line.match(pattern)?.length ?? 0;

/** The parser's own messages quote the text, which may be a password, so none is passed on. */
function explain({ code, message }: YAMLError, line: string): string {
  switch (code) {
    case 'TAB_AS_INDENT':
      return 'YAML does not allow tabs for indentation. Indent with spaces.';
    case 'MULTIPLE_DOCS':
      return 'A configuration is one YAML document. Remove this --- and put all routes under one routes.';
    case 'BAD_DQ_ESCAPE':
      return 'Within double quotes, a backslash starts an escape. Use single quotes.';
    case 'MULTILINE_IMPLICIT_KEY':
      return `${MISALIGNED} Look at this line and the next.`;
    case 'RESOURCE_EXHAUSTION':
      return 'The settings are nested too deeply.';
  }
  if (/closing .quote/.test(message)) return 'A quote that opens here is never closed.';
  if (count(line, /[{[]/g) > count(line, /[}\]]/g))
    return 'A { or [ on this line is not closed. If it is text, put quotes around the value.';
  if (/[:-] .*([{}[\]*&!|>@`%"']|: )/.test(line) && !/same column|Implicit map keys/.test(message)) return NEEDS_QUOTES;
  return MISALIGNED;
}

/** Offsets count from `start`. Aliases may also name the `inherited` anchors, which are another file's. */
export function parseSyntax(text: string, start = 0, inherited?: Map<string, Node>): Syntax {
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, uniqueKeys: false, schema: 'core' });
  const byLine = new Map<number, Problem>();
  const report = (offset: number, message: string) => {
    const { line } = lines.linePos(offset);
    if (!byLine.has(line)) byLine.set(line, { path: [], offset: start + offset, message });
  };
  const lineAt = (offset: number) => {
    const { line } = lines.linePos(offset);
    return text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
  };

  // A value such as `!x` is read as a tag and lost, which the parser only warns about.
  const errors = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  // What follows the first error is mostly its echo.
  for (const error of tabs.length ? tabs : errors.sort((a, b) => a.pos[0] - b.pos[0]).slice(0, 1)) {
    const offset = openedAt(error, document.contents);
    report(offset, explain(error, lineAt(offset)));
  }

  const anchors = new Map<string, Node>(inherited);
  const anchored = new Map<Alias, Node>();
  visit(document, {
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
    Alias(_, alias) {
      const node = anchors.get(alias.source);
      if (node) anchored.set(alias, node);
      else report(alias.range?.[0] ?? 0, `A value that starts with * names an anchor, and there is none. ${QUOTE_IT}`);
    },
    // `{key}` and `{ key: $f(a, b) }` are valid YAML, with keys that have no value.
    Pair(_, { key, value }) {
      if (value !== null || !isScalar(key) || errors.length > 0) return;
      const joined = /^\w+:\S/.test(String(key.value));
      report(key.range?.[0] ?? 0, joined ? 'A colon needs a space after it.' : NEEDS_QUOTES);
    },
  });
  if (start > 0) visit(document, { Node: (_, { range }) => void (range && (range[0] += start)) });
  return { root: document.contents, anchored, anchors, lines, problems: [...byLine.values()] };
}

/** The parser notices an unclosed quote or bracket where it gives up, which can be far below the mistake. */
function openedAt({ message, pos: [offset] }: YAMLError, root: Node | null): number {
  const quote = /closing .quote/.test(message);
  if (!quote && !/end with a [}\]]/.test(message)) return offset;
  let opened = offset;
  visit(root, {
    Value(_, node) {
      const [start = Infinity] = node.range ?? [];
      const opens = isScalar(node) ? quote && node.type?.startsWith('QUOTE') : !quote && node.flow;
      if (opens && start < offset) opened = start;
    },
  });
  return opened;
}
