import type * as Saxes from 'saxes';
import { formatSize, MessageError, MiB, type Fields } from '#core';
import { overLimit } from '../faults';
import type { HeaderUse, ItemSink, Reader } from '../format';
import { detached, linesIn, NO_BYTES } from '../text/text-stream';
import { ElementBuilder, isDeclaration, type Ancestor, type Attribute, type XmlMeta } from './element';
import { XmlHeader } from './header';
import { itemName, localName, type ElementName } from './names';
import type { PlainFields } from './plain-fields';
import { XmlText } from './text';

/** Each level can be two in JSON, as which a dead letter keeps its item. */
export const MAX_XML_NESTING = 120;
const MAX_PATHS_NAMED = 5;

export interface XmlRules {
  /** The local names that lead to an item, where `*` is any. */
  steps: string[];
  /** Whether `steps` start at the root, or at any depth. */
  anchored: boolean;
  /** Whether a message with elements but no item is sound. */
  allowEmpty: boolean;
  /** Whether an element, `depth` levels inside its item, is an object even if it is empty. */
  isContainer(element: ElementBuilder, depth: number): boolean;
  isArray(element: ElementBuilder, container: boolean): boolean;
  /** The local names that are always a list in a header. */
  lists?: ReadonlySet<string>;
  headerUse: HeaderUse | undefined;
  encoding?: string | undefined;
  maxItemBytes: number;
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

let saxes: typeof Saxes | undefined;

export class XmlReader implements Reader {
  private readonly parser = new (saxes ??= require('saxes') as typeof Saxes).SaxesParser();
  private readonly text: XmlText;
  private attributes: Attribute[] = [];
  /** The open elements around the items. Replaced, never changed, since items share it. */
  private parents: Ancestor[] = [];
  private readonly builders: ElementBuilder[] = [];
  /** How far inside an item the parser is: 0 in the item's own element, -1 outside. */
  private depth = -1;
  private item = { name: '', line: 0, start: 0, tooLarge: false };
  private readonly header: XmlHeader | undefined;
  private itemHeader: Fields | undefined;
  private tagLine = 0;
  private tagEnd = 0;
  /** The parser holds all that lies between two tags. */
  private readonly maxStretch: number;
  private characters = 0;
  /** What the parser was last given. */
  private piece = '';
  /** In the text that is being read. No line feed that is still to be counted lies before it. */
  private nextLineFeed = -1;
  private found = false;
  private readonly otherPaths = new Set<string>();

  constructor(
    private readonly rules: XmlRules,
    private readonly sink: ItemSink,
  ) {
    this.text = new XmlText(rules.encoding);
    this.maxStretch = rules.maxItemBytes + 20 * MiB;
    if (rules.headerUse) this.header = new XmlHeader(rules.headerUse, rules.lists);
    const addText = (text: string) => {
      if (this.depth < 0) this.header?.addText(text);
      else if (!this.item.tooLarge) this.builderAt(this.depth).run += text;
    };
    this.parser.on('attribute', (attribute) => void this.attributes.push(attribute));
    this.parser.on('opentag', ({ name }) => this.open(name));
    this.parser.on('closetag', () => this.close());
    this.parser.on('text', addText);
    this.parser.on('cdata', addText);
    this.parser.on('error', (error) => {
      throw this.malformed(error);
    });
  }

  push(chunk: Buffer): void {
    this.write(this.text.push(chunk));
  }

  end(): void {
    this.write(this.text.end());
    if (this.characters === 0) throw new MessageError('it is empty, and XML needs a root element');
    this.parser.close();
    if (this.found || this.otherPaths.size === 0 || this.rules.allowEmpty) return;
    const path = `${this.rules.anchored ? '/' : '//'}${this.rules.steps.join('/')}`;
    throw new MessageError(`the XML has no element at ${path}; it has ${[...this.otherPaths].join(', ')}`);
  }

  private write(text: string): void {
    // Blank lines before the declaration are not XML, but editors and templates leave them.
    if (this.characters === 0) {
      const rest = text.trimStart();
      this.parser.line += linesIn(text.slice(0, text.length - rest.length));
      text = rest;
    }
    this.nextLineFeed = -1;
    for (let at = 0; at < text.length;) {
      const end = text.indexOf('>', at) + 1 || text.length;
      this.characters += end - at;
      this.parser.write((this.piece = text.slice(at, end)));
      at = this.tagEnd === this.characters ? this.afterPlainFields(text, end) : end;
    }
    this.checkStretch(this.characters);
  }

  /** Reads what the open element's patterns take after a tag, and gives the offset after that. See `PlainFields`. */
  private afterPlainFields(text: string, start: number): number {
    const { depth } = this;
    const parent = this.builders[depth];
    const plain = parent?.name.plain;
    if (!plain || parent.isMixed || this.item.tooLarge || this.parents.length + depth + 2 >= MAX_XML_NESTING)
      return start;
    let end = start;
    for (let before = -1; end > before;) {
      before = end;
      const fields = plain.run && matchAt(plain.run, text, end);
      if (fields) end += this.addFields(depth, plain.names, fields);
      for (const record of plain.records) end = this.afterRecords(depth + 1, record, text, end);
    }
    if (end > start) this.pass(text, start, end);
    return end;
  }

  private afterRecords(depth: number, record: ElementName, text: string, at: number): number {
    const { whole, names, attributes } = record.plain as PlainFields;
    for (let fields; (fields = matchAt(whole as RegExp, text, at));) {
      const builder = this.builderAt(depth);
      builder.start(record);
      if (attributes.length > 0) builder.addAttributes(attributes);
      at += this.addFields(depth, names, fields);
      this.addToParent(depth);
    }
    return at;
  }

  /** Gives the length of the match. */
  private addFields(depth: number, names: ElementName[], match: RegExpExecArray): number {
    const parent = this.builderAt(depth);
    for (let at = 0; at < names.length; at++) {
      const text = match[at + 1];
      if (text === undefined || parent.addText(names[at] as ElementName, text)) continue;
      const field = this.builderAt(depth + 1);
      field.start(names[at] as ElementName);
      field.run = text;
      this.addToParent(depth + 1);
    }
    return match[0].length;
  }

  /** Keeps the parser's place right, for its errors, over text that it has not seen. */
  private pass(text: string, start: number, end: number): void {
    const { parser } = this;
    const lineFeedFrom = (at: number) => (text.indexOf('\n', at) + 1 || Infinity) - 1;
    parser.column += end - start;
    if (this.nextLineFeed < start) this.nextLineFeed = lineFeedFrom(start);
    for (; this.nextLineFeed < end; this.nextLineFeed = lineFeedFrom(this.nextLineFeed + 1)) {
      parser.line++;
      parser.column = end - this.nextLineFeed - 1;
    }
    this.tagEnd = this.characters += end - start;
    this.tagLine = parser.line;
  }

  /** Adds an element that the parser has read, and learns from it. */
  private addParsed(depth: number): void {
    const [parent, { name, fields }] = [this.builderAt(depth - 1), this.builderAt(depth)];
    if (!fields) parent.name.plain?.noteField(name, parent.lastChild);
    else if (name.plain?.whole) parent.name.plain?.noteRecord(name);
    const isText = this.addToParent(depth);
    if (!fields) name.isText = isText && name.key === name.name;
  }

  /** False if it became an object or joined a list by the rules. */
  private addToParent(depth: number): boolean {
    const builder = this.builderAt(depth);
    const container = this.rules.isContainer(builder, depth);
    const isArray = this.rules.isArray(builder, container);
    this.builderAt(depth - 1).addChild(builder, builder.finish(container), isArray);
    return !container && !isArray;
  }

  private builderAt(depth: number): ElementBuilder {
    return (this.builders[depth] ??= new ElementBuilder());
  }

  private get isDeepest(): boolean {
    return this.parents.length + this.depth + 1 >= MAX_XML_NESTING;
  }

  private checkStretch(position: number): void {
    if (position - this.tagEnd <= this.maxStretch) return;
    if (this.followsAmpersand) throw this.bareAmpersand();
    const size = formatSize(this.maxStretch);
    throw new MessageError(`more than ${size} follow line ${this.tagLine} with no tag; raise "maxItemBytes"`);
  }

  private passTag(): void {
    // The parser is given text up to one ">" at a time, so a tag ends where that does.
    const position = this.characters;
    this.checkStretch(position);
    this.tagEnd = position;
    this.tagLine = this.parser.line;
    if (this.depth >= 0 && position - this.item.start > this.rules.maxItemBytes) this.item.tooLarge = true;
  }

  private open(name: string): void {
    this.passTag();
    if (this.isDeepest) {
      throw new MessageError(`line ${this.tagLine} is nested more than ${MAX_XML_NESTING} elements deep`);
    }
    const { attributes } = this;
    if (attributes.length > 0) this.attributes = [];
    if (this.depth < 0) {
      if (!this.isItem(name)) return this.openParent(name, attributes);
      this.found = true;
      this.itemHeader = this.header?.next(this.tagLine);
      this.item = { name: detached(name), line: this.tagLine, start: this.tagEnd, tooLarge: false };
    }
    const element = this.depth < 0 ? itemName(name, this.rules) : this.builderAt(this.depth).child(name);
    const builder = this.builderAt(++this.depth);
    builder.start(element);
    element.plain?.noteStart(this.piece, attributes);
    if (attributes.length > 0) builder.addAttributes(attributes);
  }

  private close(): void {
    this.passTag();
    if (this.depth < 0) {
      this.parents = this.parents.slice(0, -1);
      this.header?.leave();
      return;
    }
    const depth = this.depth--;
    const { rules, item } = this;
    if (item.tooLarge) {
      if (depth === 0) this.refuseItem();
      return;
    }
    if (depth > 0) return this.addParsed(depth);
    const builder = this.builderAt(0);
    const value = builder.finish(rules.isContainer(builder, 0));
    const meta: XmlMeta = { parents: this.parents, name: item.name };
    if (builder.markup) meta.markup = builder.markup;
    this.sink.item({ value, meta, header: this.itemHeader, line: item.line });
  }

  private refuseItem(): void {
    const error = `the ${this.item.name} on line ${this.item.line} ${overLimit(this.rules.maxItemBytes)}`;
    if (this.parents.length === 0) throw new MessageError(`${error}, or set "path" to an element that repeats in it`);
    this.sink.fault(error, NO_BYTES);
  }

  private isItem(name: string): boolean {
    const { steps, anchored } = this.rules;
    const offset = this.parents.length + 1 - steps.length;
    return (anchored ? offset === 0 : offset >= 0) && this.follows(name, offset);
  }

  /** Whether the open elements from `offset` on, and then `name`, are the first steps of the path. */
  private follows(name: string, offset: number): boolean {
    for (let index = this.parents.length; index >= offset; index--) {
      const step = this.rules.steps[index - offset];
      if (step !== '*' && step !== localName(this.parents[index]?.name ?? name)) return false;
    }
    return true;
  }

  private openParent(name: string, attributes: Attribute[]): void {
    const parent: Ancestor = { name: detached(name) };
    for (const attribute of attributes) {
      if (isDeclaration(attribute.name)) (parent.xmlns ??= {})[attribute.name] = detached(attribute.value);
    }
    const onPath = this.rules.anchored ? this.follows(name, 0) : this.parents.length === 0;
    this.header?.enter(parent.name, attributes, onPath && this.rules.steps[this.parents.length] !== '*');
    this.parents = [...this.parents, parent];
    if (this.found || onPath || this.otherPaths.size >= MAX_PATHS_NAMED) return;
    this.otherPaths.add(this.parents.map((each) => `/${localName(each.name).slice(0, 80)}`).join(''));
  }

  /** The parser takes all from an "&" to the next ";" for a name, so it fails far from the cause. */
  private get followsAmpersand(): boolean {
    return /[\s<]/.test((this.parser as unknown as { entity: string }).entity);
  }

  private bareAmpersand(): MessageError {
    const place = `after the tag on line ${Math.max(this.tagLine, 1)}`;
    return new MessageError(`an "&" ${place} starts no entity, so it is not well-formed XML; write "&" as &amp;`);
  }

  private malformed({ message }: Error): MessageError {
    const cause = message.replace(/^\d+:\d+: |\.$/g, '').slice(0, 200);
    const { line, column } = this.parser;
    if (this.followsAmpersand || cause.includes('entity name')) return this.bareAmpersand();
    if (cause.startsWith('unclosed tag')) return new MessageError(`the XML is cut short on line ${line}: ${cause}`);
    const hint = cause.includes('entity')
      ? '; write "&" as &amp;, and note that declared entities are never expanded'
      : '';
    return new MessageError(`line ${line}, column ${column} is not well-formed XML: ${cause}${hint}`);
  }
}
