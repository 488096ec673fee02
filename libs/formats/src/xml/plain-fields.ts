import type { ElementBuilder } from './element';

const [TAB, LF, CR, SPACE, AMPERSAND, SLASH, LESS, GREATER] = [0x09, 0x0a, 0x0d, 0x20, 0x26, 0x2f, 0x3c, 0x3e];

/** Where the parser is, for its errors. */
interface Place {
  line: number;
  column: number;
}

/**
 * Reads a run of `<NAME>plain text</NAME>` at `start`, which must follow a tag, and gives the offset after it. Most of
 * a data file is such fields, and the parser spends two objects and three events on each. Only names that the parser
 * has accepted before are taken, and anything else is left to it, so it remains the judge of what is well-formed.
 */
export function readPlainFields(
  text: string,
  start: number,
  parent: ElementBuilder,
  field: ElementBuilder,
  place: Place,
  add: () => void,
): number {
  // Reading past the end of a string would make V8 drop its fast code.
  const last = text.length - 1;
  for (;;) {
    let at = start;
    let lines = 0;
    let lineStart = start - place.column;
    for (; at < last; at++) {
      const code = text.charCodeAt(at);
      if (code === LF) {
        lines++;
        lineStart = at + 1;
      } else if (code !== SPACE && code !== TAB && !(code === CR && text.charCodeAt(at + 1) === LF)) break;
    }
    if (at >= last || text.charCodeAt(at) !== LESS || text.charCodeAt(at + 1) === SLASH) return start;

    const nameStart = ++at;
    for (let code; at < last && (code = text.charCodeAt(at)) !== GREATER; at++) if (code <= SPACE) return start;
    const nameLength = at - nameStart;
    const valueStart = ++at;
    while (at < last && isPlain(text.charCodeAt(at))) at++;

    const end = at + nameLength + 2;
    if (end > last || text.charCodeAt(at) !== LESS || text.charCodeAt(at + 1) !== SLASH) return start;
    if (text.charCodeAt(end) !== GREATER) return start;
    for (let index = 0; index < nameLength; index++) {
      if (text.charCodeAt(at + 2 + index) !== text.charCodeAt(nameStart + index)) return start;
    }
    const name = parent.knownChild(text.slice(nameStart, nameStart + nameLength));
    if (!name) return start;

    field.start(name);
    field.run = text.slice(valueStart, at);
    add();
    start = end + 1;
    place.line += lines;
    place.column = start - lineStart;
  }
}

/** Whether a character stands for itself, and ends no line, in every version of XML. */
function isPlain(code: number): boolean {
  if (code < 0x7f) return code >= SPACE && code !== LESS && code !== GREATER && code !== AMPERSAND;
  return code >= 0xa0 && code < 0xd800 && code !== 0x2028;
}
