import { SaxesParser } from 'saxes';
import { formatSize, MiB } from '#core';
import { damaged } from './archive';

const MOST_DEPTH = 120;
/** Excel's longest text has 32,767 characters. */
const MOST_BETWEEN_TAGS = 20 * MiB;

export type Attributes = Partial<Record<string, string>>;

/** Elements are named without their prefixes. */
export interface PartHandler {
  open(name: string, attributes: Attributes): void;
  /** `text` is what stands before the closing tag, since the last tag of any kind. */
  close?(name: string, text: string): void;
}

/** Parses the XML of one part, in bounded memory. */
export class PartParser {
  private readonly parser = new SaxesParser();
  private sinceTag = 0;
  private written = 0;
  private closedAt = -1;

  constructor(
    private readonly path: string,
    handler: PartHandler,
  ) {
    const { parser } = this;
    let text = '';
    let depth = 0;
    const addText = (more: string) => (text += more);
    parser.on('error', ({ message }) => this.fail(message));
    parser.on('text', addText);
    parser.on('cdata', addText);
    parser.on('opentag', ({ name, attributes }) => {
      if (++depth > MOST_DEPTH) this.fail(`elements are nested more than ${MOST_DEPTH} deep`);
      this.sinceTag = 0;
      text = '';
      handler.open(localName(name), attributes);
    });
    parser.on('closetag', ({ name }) => {
      depth--;
      this.closedAt = parser.position;
      handler.close?.(localName(name), text);
      text = '';
    });
  }

  write(text: string): void {
    if ((this.sinceTag += text.length) > MOST_BETWEEN_TAGS)
      this.fail(`more than ${formatSize(MOST_BETWEEN_TAGS)} stand between two tags`);
    this.written += text.length;
    this.parser.write(text);
  }

  /** Whether what was written ends with the end of an element, and not within a comment, say. */
  get isBetweenElements(): boolean {
    return this.closedAt === this.written;
  }

  end(): void {
    this.parser.close();
  }

  private fail(cause: string): never {
    throw damaged(`${this.path}: ${cause}`);
  }
}

function localName(name: string): string {
  return name.length < 3 ? name : name.slice(name.indexOf(':') + 1);
}

/** Joins the runs of a formatted text, without the phonetic hints that Japanese text has beside it. */
export class TextRuns {
  private text = '';
  private beforeHint = '';

  open(name: string): void {
    if (name === 'rPh') this.beforeHint = this.text;
  }

  close(name: string, text: string): void {
    if (name === 't') this.text += text;
    else if (name === 'rPh') this.text = this.beforeHint;
  }

  take(): string {
    const { text } = this;
    this.text = '';
    return unescaped(text);
  }
}

/** A workbook writes a character that XML cannot hold as `_x000D_`. */
export function unescaped(text: string): string {
  if (!text.includes('_x')) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
