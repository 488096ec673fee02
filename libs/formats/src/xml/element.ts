import { ownField, setField, type Fields, type Value } from '#core';
import { detached } from '../text/text-stream';
import { ElementName, localName } from './names';

/** Namespace declarations, by attribute name: `xmlns`, `xmlns:cbc`. */
export type Declarations = Record<string, string>;

/** What an element's value leaves out, and writing it back needs. Most elements have none of it. */
export type Markup = {
  /** Its name, if that has a prefix. */
  name?: string;
  xmlns?: Declarations;
  /** The names of attributes that have a prefix, by key. */
  attributes?: Record<string, string>;
  /** By `childId`. */
  children?: Record<string, Markup>;
  /** Where names or text alternate: a child's key, or the length of a run of text. */
  order?: (string | number)[];
};

export type Ancestor = { name: string; xmlns?: Declarations };

/** `Item.meta` of an XML item. `parents` starts at the root. */
export type XmlMeta = { parents: Ancestor[]; name: string; markup?: Markup };

export interface Attribute {
  name: string;
  value: string;
  /** Its name as a key, which is quicker to use again than to make. */
  key?: string;
}

export const TEXT_KEY = '#text';
const NO_NAME = new ElementName('');

export function childId(key: string, index: number): string {
  return `${key} ${index}`;
}

export function isDeclaration(name: string): boolean {
  return name === 'xmlns' || name.startsWith('xmlns:');
}

/** The parser has refused every other character below the space. */
export function isSpace(text: string): boolean {
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) > 0x20) return false;
  return true;
}

/** Builds the value of an element. One is kept for each depth and used again, since IDocs have millions of elements. */
export class ElementBuilder {
  key = '';
  fields: Fields | undefined;
  markup: Markup | undefined;
  /** The text since its start or its last child. */
  run = '';
  private text = '';
  /** A child of a higher rank is the first with its key. Nothing is higher than `NaN`. */
  private highestRank = -1;
  name = NO_NAME;
  lastChild: ElementName | undefined;

  get hasChildren(): boolean {
    return this.lastChild !== undefined;
  }

  /** Whether text lies between its children, so that spaces there count too. */
  get isMixed(): boolean {
    return this.text !== '';
  }

  child(tag: string): ElementName {
    return this.name.child(tag, this.lastChild);
  }

  start(element: ElementName): void {
    const { name, key } = (this.name = element);
    this.key = key;
    this.markup = key.length < name.length ? { name } : undefined;
    this.fields = this.lastChild = undefined;
    this.run = this.text = '';
    this.highestRank = -1;
  }

  addAttributes(attributes: Attribute[]): void {
    const names = attributes.length > 1 ? new Set(attributes.map(({ name }) => name)) : undefined;
    for (const attribute of attributes) {
      const { name, value } = attribute;
      if (isDeclaration(name)) {
        ((this.markup ??= {}).xmlns ??= {})[name] = detached(value);
        continue;
      }
      const fields = (this.fields ??= {});
      const local = localName(name);
      // A prefix stays only where the local name is taken.
      const shortened = local !== name && !names?.has(local) && fields[`@${local}`] === undefined;
      const key = shortened ? `@${local}` : (attribute.key ??= `@${name}`);
      fields[key] = detached(value);
      if (shortened) ((this.markup ??= {}).attributes ??= {})[key] = detached(name);
    }
  }

  addChild({ name, key, markup }: ElementBuilder, value: Value, alwaysArray: boolean): void {
    const fields = (this.fields ??= {});
    if (this.run !== '') this.endRun();
    const { rank } = name;
    const earlier = rank > this.highestRank ? undefined : ownField(fields, key);
    this.highestRank = Math.max(rank, this.highestRank);
    if (earlier !== undefined && key !== this.lastChild?.key) this.order();
    this.markup?.order?.push(key);
    this.lastChild = name;
    let index = 0;
    if (earlier === undefined) setField(fields, key, alwaysArray ? [value] : value);
    else if (Array.isArray(earlier)) index = earlier.push(value) - 1;
    else {
      setField(fields, key, [earlier, value]);
      index = 1;
    }
    if (markup) ((this.markup ??= {}).children ??= {})[childId(key, index)] = markup;
  }

  /** The short way to add a child that `isText`. False if that child needs `addChild`. */
  addText(child: ElementName, text: string): boolean {
    const fields = (this.fields ??= {});
    const { key, rank } = child;
    if (!child.isText || this.markup?.order) return false;
    if (rank > this.highestRank) this.highestRank = rank;
    else if (Object.hasOwn(fields, key)) return false;
    setField(fields, key, detached(text));
    this.lastChild = child;
    return true;
  }

  /** `container` says that it holds elements even if it has none, so that its spaces are only indentation. */
  finish(container: boolean): Value {
    if (!this.hasChildren && !container) this.text = this.run;
    else if (this.run !== '') this.endRun();
    if (!this.fields && !container) return detached(this.text);
    const fields = this.fields ?? {};
    if (this.text !== '') fields[TEXT_KEY] = detached(this.text);
    return fields;
  }

  private endRun(): void {
    const { run } = this;
    this.run = '';
    if (this.text === '' && isSpace(run)) return;
    this.order().push(run.length);
    this.text += run;
  }

  /** Until it is first needed, the order is that of the fields. */
  private order(): (string | number)[] {
    return ((this.markup ??= {}).order ??= Object.entries(this.fields ?? {}).flatMap(([key, value]) =>
      key.startsWith('@') ? [] : Array.isArray(value) ? value.map(() => key) : [key],
    ));
  }
}
