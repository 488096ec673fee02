import { errorText, MAX_NESTING, MessageError, parseJson, type Item, type Value } from '#core';
import { overLimit } from '../faults';
import type { ItemSink } from '../format';
import { detached, linesIn, NO_BYTES } from '../text/text-stream';
import type { JsonHeader } from './header';
import type { JsonSkimmer } from './skimmer';

const [LF, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const OFF_PATH = -1;
const MAX_KEYS_NAMED = 10;

/** An array or object around the items. */
interface Container {
  closer: ']' | '}';
  /** How many steps of the path lead here. */
  steps: number;
  line: number;
}

/** A key or a value whose end is being looked for. */
interface Token {
  role: 'key' | 'item' | 'other';
  line: number;
  /** What earlier chunks held of it. Dropped once `length` is past the limit. */
  text: string;
  length: number;
  depth: number;
  tooDeep: boolean;
  quoted: boolean;
  escaped: boolean;
}

/** Parses one item of a message, which is broken if that fails. */
export function jsonItem(text: string, line: number): Item {
  const value = parseAt(text, line);
  return { value, json: text.includes('\n') || text.includes('\r') ? undefined : text, line };
}

function parseAt(text: string, line: number): Value {
  try {
    return parseJson(text);
  } catch (error) {
    const [, cause = '', position] = /^(.*?)(?:(?: in JSON)? at position (\d+).*)?$/s.exec(errorText(error)) ?? [];
    const where = position ? `line ${line + linesIn(text.slice(0, Number(position)))}` : `the value from line ${line}`;
    throw new MessageError(
      `${where} is not valid JSON: ${cause}${/after JSON$|^Expected end of input/.test(cause) ? SEVERAL : ''}`,
    );
  }
}

const SEVERAL =
  '; objects and arrays may follow one another without commas, and other values need a line each and the format ndjson';

/** May stand between documents: the byte order mark of a joined file, and the separator of RFC 7464. */
const BETWEEN_DOCUMENTS = '\ufeff\x1e';

export function tooLargeAsOneItem(maxItemBytes: number): MessageError {
  return new MessageError(`as one item it ${overLimit(maxItemBytes)}, or set "path" to the array that it holds`);
}

/**
 * Finds the items of JSON documents that follow one another, and checks the syntax around them. It only finds where each
 * item ends, and leaves the rest to `JSON.parse`, which is many times faster than a streaming parser.
 */
export class JsonScanner {
  private readonly open: Container[] = [];
  private expected: 'value' | 'key' | 'colon' | 'comma' | 'nothing' = 'value';
  private justOpened = false;
  /** How many steps of the path lead to the next value. */
  private steps = 0;
  private token: Token | undefined;
  /** Of the present document: its line unless it is the first, and whether it has the path. */
  private laterLine: number | undefined;
  private found = false;
  /** The line of the present document, if that is an array of more than objects, as a row of NDJSON is. */
  private rowLine: number | undefined;
  private furthest = { steps: 0, keys: new Set<string>() };

  constructor(
    private readonly path: string[],
    private readonly maxItemBytes: number,
    private readonly sink: ItemSink,
    private line: number,
    private readonly skimmer?: JsonSkimmer,
    private readonly header?: JsonHeader,
  ) {}

  push(text: string): void {
    for (let at = 0; at < text.length;) {
      const start = at;
      if (this.token) at = this.skim(this.token, text, at) ?? this.scan(this.token, text, at);
      else {
        const character = text[at] as string;
        if (character === '\n') this.line++;
        else if (character !== ' ' && character !== '\r' && character !== '\t') this.step(character);
        if (!this.token) at++;
      }
      this.header?.passed(text, start, at, this.expected === 'comma' ? this.open.length : undefined);
    }
    if (this.token && this.open.length === 0 && this.token.length > this.maxItemBytes) {
      throw tooLargeAsOneItem(this.maxItemBytes);
    }
  }

  end(): void {
    if (this.expected !== 'nothing') {
      const closer = this.open.at(-1)?.closer;
      throw new MessageError(
        `the JSON is cut short: it ends on line ${this.line}${closer ? ` with no "${closer}"` : ''}`,
      );
    }
    this.checkFound();
  }

  private checkFound(): void {
    if (this.found) return;
    const { steps, keys } = this.furthest;
    const there = keys.size > 0 ? `; /${this.path.slice(0, steps).join('/')} has ${[...keys].join(', ')}` : '';
    const which = this.laterLine === undefined ? 'the JSON' : `the JSON document on line ${this.laterLine}`;
    throw new MessageError(`${which} has nothing at the path /${this.path.join('/')}${there}`);
  }

  private startLaterDocument(character: string): void {
    this.checkFound();
    if (character === '[' && this.rowLine === this.line - 1) {
      throw new MessageError(
        `lines ${this.rowLine} and ${this.line} are arrays, which may be items or lists of items; ` +
          'set "format" to ndjson if each line is an item, or send one array',
      );
    }
    this.expected = 'value';
    this.laterLine = this.line;
    this.found = false;
    this.rowLine = undefined;
    this.steps = 0;
    this.furthest = { steps: 0, keys: new Set() };
    this.startValue(character, undefined);
  }

  private step(character: string): void {
    const { expected, justOpened } = this;
    const container = this.open.at(-1);
    this.justOpened = false;
    if (container && character === container.closer && (justOpened || expected === 'comma')) {
      // An empty list on the way holds no items, which is no sign of a wrong path.
      if (justOpened && character === ']' && container.steps !== OFF_PATH) this.found = true;
      if (character === '}' && container.steps !== OFF_PATH) this.header?.leave();
      this.open.pop();
      this.endValue();
    } else if (container && expected === 'comma' && character === ',') {
      this.expected = container.closer === ']' ? 'value' : 'key';
      this.steps = container.steps;
    } else if (expected === 'colon' && character === ':') this.expected = 'value';
    else if (expected === 'key' && character === '"') this.startToken('key');
    else if (!container && BETWEEN_DOCUMENTS.includes(character)) return;
    else if (expected === 'value' && !',:]}'.includes(character)) this.startValue(character, container);
    else if (expected === 'nothing' && '{['.includes(character)) this.startLaterDocument(character);
    else {
      const wanted = {
        value: 'a value',
        key: 'a quoted key',
        colon: '":"',
        comma: `"," or "${container?.closer}"`,
        nothing: `the end${SEVERAL}`,
      }[expected];
      throw new MessageError(`line ${this.line} is not valid JSON: ${JSON.stringify(character)} in place of ${wanted}`);
    }
  }

  private startValue(character: string, container: Container | undefined): void {
    if (this.steps === this.path.length) {
      this.found = true;
      if (container?.closer === ']') {
        if (character !== '{' && this.path.length === 0) this.rowLine = container.line;
        return this.startToken('item');
      }
      if (character !== '[') return this.startToken(character === 'n' ? 'other' : 'item');
    }
    if (character !== '[' && character !== '{') return this.startToken('other');
    if (this.open.push({ closer: character === '[' ? ']' : '}', steps: this.steps, line: this.line }) > MAX_NESTING) {
      throw new MessageError(`line ${this.line} is nested more than ${MAX_NESTING} levels deep`);
    }
    if (character === '{' && this.steps !== OFF_PATH) this.header?.enter(this.path[this.steps - 1] ?? '');
    this.expected = character === '[' ? 'value' : 'key';
    this.justOpened = true;
  }

  private endValue(): void {
    this.expected = this.open.length > 0 ? 'comma' : 'nothing';
  }

  private startToken(role: Token['role']): void {
    const { line } = this;
    this.token = { role, line, text: '', length: 0, depth: 0, tooDeep: false, quoted: false, escaped: false };
  }

  /** Gives the offset after an item that the skimmer has taken. */
  private skim({ role, length, line }: Token, text: string, start: number): number | undefined {
    const item = role === 'item' && length === 0 ? this.skimmer?.itemAt(text, start, line) : undefined;
    if (!item || item.json.length * 3 > this.maxItemBytes) return undefined;
    this.token = undefined;
    this.endValue();
    this.emit(item, line);
    return start + item.json.length;
  }

  private emit(item: Item, line: number): void {
    if (this.header) item.header = this.header.next(line);
    this.sink.item(item);
  }

  /** Gives the offset after the token, or the length of `text` if it goes on. */
  private scan(token: Token, text: string, start: number): number {
    let { depth, quoted } = token;
    let at = token.escaped ? start + 1 : start;
    let ended = false;
    while (at < text.length && !ended) {
      const code = text.charCodeAt(at++);
      if (quoted) {
        if (code === BACKSLASH) at++;
        else if (code === QUOTE) {
          quoted = false;
          ended = depth === 0;
        }
      } else if (code === QUOTE) quoted = true;
      else if (code === OPEN_OBJECT || code === OPEN_ARRAY) token.tooDeep = ++depth > MAX_NESTING || token.tooDeep;
      else if (depth === 0) {
        ended = code <= SPACE || code === COMMA || code === CLOSE_OBJECT || code === CLOSE_ARRAY;
        if (ended) at--;
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) ended = --depth === 0;
      else if (code === LF) this.line++;
    }
    token.depth = depth;
    token.quoted = quoted;
    token.escaped = at > text.length;
    token.length += Math.min(at, text.length) - start;
    token.text = token.length > this.maxItemBytes ? '' : token.text + text.slice(start, at);
    if (ended) this.finish(token);
    return at;
  }

  private finish({ role, line, text, length, tooDeep }: Token): void {
    this.token = undefined;
    this.endValue();
    const limit = this.maxItemBytes;
    if (tooDeep || length > limit || (length * 3 > limit && Buffer.byteLength(text) > limit)) {
      const cause = tooDeep ? `is nested more than ${MAX_NESTING} levels deep` : overLimit(limit);
      if (this.open.length === 0 && !tooDeep) throw tooLargeAsOneItem(limit);
      if (role !== 'item' || this.open.length === 0) throw new MessageError(`a value on line ${line} ${cause}`);
      this.sink.fault(`the item on line ${line} ${cause}`, NO_BYTES);
    } else if (role === 'item') this.emit(jsonItem(detached(text), line), line);
    else if (role === 'key') this.enter(parseAt(text, line) as string);
    else parseAt(text, line);
  }

  private enter(key: string): void {
    const { steps } = this.open.at(-1) as Container;
    this.expected = 'colon';
    this.steps = steps !== OFF_PATH && key === this.path[steps] ? steps + 1 : OFF_PATH;
    if (steps !== OFF_PATH && this.steps === OFF_PATH) this.header?.startMember(key, this.open.length);
    if (steps > this.furthest.steps) this.furthest = { steps, keys: new Set() };
    const { keys } = this.furthest;
    if (steps === this.furthest.steps && keys.size < MAX_KEYS_NAMED) keys.add(key.slice(0, 80));
  }
}
