import type { Fields, Value } from '#core';
import { Ancestors, MAX_HEADER_CHARACTERS } from '../ancestors';
import type { HeaderUse } from '../format';
import { detached } from '../text/text-stream';
import { ElementBuilder, isSpace, TEXT_KEY, type Attribute } from './element';
import { ElementName, localName } from './names';

/** What tags or quotes add to the length of a name. */
const MARKUP_LENGTH = 4;

interface Open {
  key: string;
  /** True if it is named by the path, so that it is no part of a header even if it has no items. */
  isOnPath: boolean;
  text: string;
  hasChildren: boolean;
}

/** Follows the elements outside the items, and gives them the shape that they would have within one. */
export class XmlHeader {
  private readonly ancestors: Ancestors;
  private readonly open: Open[] = [];
  /** The text since the last tag. */
  private run = '';

  constructor(
    use: HeaderUse,
    private readonly lists: ReadonlySet<string> | undefined,
  ) {
    this.ancestors = new Ancestors(use);
  }

  addText(text: string): void {
    this.run += text;
  }

  enter(name: string, attributes: Attribute[], isOnPath: boolean): void {
    const key = localName(name);
    this.endRun(true);
    this.open.push({ key, isOnPath, text: '', hasChildren: false });
    this.ancestors.enter(key);
    if (attributes.length === 0) return;
    const builder = new ElementBuilder();
    builder.start(new ElementName(name));
    builder.addAttributes(attributes);
    for (const [attribute, value] of Object.entries(builder.fields ?? {})) {
      const size = attribute.length + (value as string).length + MARKUP_LENGTH;
      this.ancestors.add(attribute, size, () => value, 'replaces');
    }
  }

  leave(): void {
    this.endRun(false);
    const { key, isOnPath, text } = this.open.pop() as Open;
    const closed = this.ancestors.leave();
    if (!closed || isOnPath) return;
    const { fields, size } = closed;
    const value = (): Value => (!fields ? detached(text) : text ? { ...fields, [TEXT_KEY]: detached(text) } : fields);
    const repeat = this.lists?.has(key) ? 'always-list' : 'joins';
    this.ancestors.add(key, size + key.length + text.length + MARKUP_LENGTH, value, repeat);
  }

  /** For the item that starts on `line`. */
  next(line: number): Fields | undefined {
    this.run = '';
    return this.ancestors.nextHeader(line);
  }

  private endRun(beforeChild: boolean): void {
    const { run } = this;
    const element = this.open.at(-1);
    this.run = '';
    if (!element) return;
    element.hasChildren ||= beforeChild;
    const isIndentation = element.hasChildren && element.text === '' && isSpace(run);
    if (!isIndentation && element.text.length <= MAX_HEADER_CHARACTERS) element.text += run;
  }
}
