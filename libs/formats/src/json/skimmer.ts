import { KiB, parseJson, setField, type Fields, type Item, type Value } from '#core';
import { detached } from '../text/text-stream';

/** The pattern doubles in size with each level inside the item. */
const DEEPEST = 4;
/** A pattern keeps a note for each member that it has passed. */
const LONGEST_TEXT = 256 * KiB;

// The grammar of RFC 8259, without line breaks.
const SPACE = '[ \\t]*';
const PLAIN = '[^"\\\\\\x00-\\x1f]*';
const STRING = `"${PLAIN}(?:\\\\(?:["\\\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN})*"`;
const SCALAR = `${STRING}|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?|true|false|null`;

const member = (name: string, value: string) => `${name}${SPACE}:${SPACE}${value}${SPACE}(?:,${SPACE}(?=")|(?=\\}))`;

function valueOf(depth: number): string {
  if (depth === 0) return `(?:${SCALAR})`;
  const inner = valueOf(depth - 1);
  const element = `${inner}${SPACE}(?:,${SPACE}(?![\\] \\t])|(?=\\]))`;
  return `(?:${SCALAR}|\\{${SPACE}(?:${member(STRING, inner)})*\\}|\\[${SPACE}(?:${element})*\\])`;
}

/** Valid JSON, of which only `fields` are parsed until its value is asked for. */
class SkimmedItem implements Item {
  constructor(
    readonly json: string,
    readonly fields: Fields,
    readonly line: number,
  ) {}

  get value(): Value {
    return parseJson(this.json);
  }
}

/**
 * Checks that an object is valid JSON and picks a few of its fields, in a third of the time that `JSON.parse` takes. What
 * it does not recognise is left to that: faults, deep or large items, line breaks, and escapes in the outermost names.
 */
export class JsonSkimmer {
  /** Passes other members, up to and including one that is wanted or the closing brace. */
  private readonly next: RegExp;
  /** The names as JSON. */
  private readonly spellings: string[];

  constructor(private readonly names: readonly string[]) {
    this.spellings = names.map((name) => JSON.stringify(name));
    const wanted = this.spellings.map((spelling) => spelling.replace(/[^\w"]/g, '\\$&')).join('|') || '(?!)';
    const value = valueOf(DEEPEST);
    const other = member(`(?!${wanted})"${PLAIN}"`, value);
    this.next = new RegExp(`${SPACE}(?:${other})*(?:${member(`(${wanted})`, `(${value})`)}|\\})`, 'y');
  }

  /** For the object that starts at `start`, whatever follows it. */
  itemAt(text: string, start: number, line: number): SkimmedItem | undefined {
    if (text[start] !== '{' || text.length - start > LONGEST_TEXT) return undefined;
    const { next } = this;
    const fields: Fields = {};
    next.lastIndex = start + 1;
    for (let match; (match = next.exec(text));) {
      const { 1: name, 2: value = '' } = match;
      if (name === undefined) {
        const json = text.slice(start, next.lastIndex);
        return new SkimmedItem(json.length < text.length ? detached(json) : json, fields, line);
      }
      const isPlainText = value[0] === '"' && !value.includes('\\');
      setField(
        fields,
        this.names[this.spellings.indexOf(name)] as string,
        isPlainText ? detached(value.slice(1, -1)) : parseJson(value),
      );
    }
    return undefined;
  }
}
