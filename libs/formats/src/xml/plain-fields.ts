import { detached } from '../text/text-stream';
import type { Attribute } from './element';
import type { ElementName } from './names';

const MOST_FIELDS = 100;
const MOST_RECORDS = 16;
const LONGEST_START_TAG = 200;
/** Making the patterns costs about as much as the parser takes for this many fields. */
export const FIELDS_BEFORE_A_PATTERN = 256;

const SPACE = '(?:\\r?\\n)?[ \\t]{0,100}';
/** The characters that stand for themselves, and end no line, in every version of XML. */
const TEXT = "[ -%'-;=?-~\\xa0-\\u2027\\u2029-\\ud7ff]*";
const SIMPLE_START_TAG = /^<[\w:.-]+(?: [\w:.-]+="[\w .-]*")*>$/;

/** No other character of a name or a simple tag means anything in a pattern. */
const literal = (text: string) => text.replaceAll('.', '\\.');

/**
 * What an element's children have been like, as patterns. Most of a data file is `<NAME>plain text</NAME>`, and the parser
 * spends two objects and three events on each. A pattern takes only tags that the parser has accepted in this place before,
 * and anything else is left to it, so it remains the judge of what is well-formed.
 */
export class PlainFields {
  /** Sticky, with a group for each of `names`. Any of the fields may be missing, or all. */
  run?: RegExp;
  /** The same between the element's own tags, with the `attributes` that it first had. */
  whole?: RegExp;
  names: ElementName[] = [];
  attributes: Attribute[] = [];
  /** The children that have a `whole` pattern. */
  readonly records: ElementName[] = [];
  private readonly seen = new Set<ElementName>();
  private readonly order: ElementName[] = [];
  private startTag?: string;
  private parsed = 0;

  constructor(private readonly element: ElementName) {}

  /** `source` ends with the element's start tag, or with the last part of it. */
  noteStart(source: string, attributes: Attribute[]): void {
    if (this.startTag !== undefined) return;
    const tag = source.slice(Math.max(0, source.lastIndexOf('<')));
    if (tag.length > LONGEST_START_TAG || !SIMPLE_START_TAG.test(tag)) return;
    this.startTag = detached(tag);
    this.attributes = attributes.map(({ name, value }) => ({ name: detached(name), value: detached(value) }));
  }

  /** The parser has read a child that holds only text, after `previous`. */
  noteField(field: ElementName, previous: ElementName | undefined): void {
    const { seen, order } = this;
    if (!seen.has(field) && order.length < MOST_FIELDS) {
      seen.add(field);
      order.splice(
        previous && !seen.has(previous) ? order.length : order.indexOf(previous as ElementName) + 1,
        0,
        field,
      );
    }
    if (order.length > this.names.length && ++this.parsed >= FIELDS_BEFORE_A_PATTERN) this.compile();
  }

  noteRecord(child: ElementName): void {
    if (this.records.length < MOST_RECORDS && !this.records.includes(child)) this.records.push(child);
  }

  private compile(): void {
    const { startTag, element } = this;
    this.parsed = 0;
    this.names = [...this.order];
    const fields = this.names.map(({ name }) => `(?:${SPACE}<${literal(name)}>(${TEXT})</${literal(name)}>)?`).join('');
    this.run = new RegExp(fields, 'y');
    if (startTag === undefined) return;
    // With no field in it, its spaces would be its text.
    const start = `${SPACE}${literal(startTag)}(?=${SPACE}<[^/])`;
    this.whole = new RegExp(`${start}${fields}${SPACE}</${literal(element.name)}>`, 'y');
  }
}
