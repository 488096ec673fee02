import { KiB, MessageError, type Item } from '#core';
import type { ItemSink, Reader } from '../format';
import type { TextReadSettings } from '../settings';
import { linesIn, NO_BYTES, TextStream } from '../text/text-stream';
import type { JsonHeader } from './header';
import { jsonItem, JsonScanner, tooLargeAsOneItem } from './scanner';
import type { JsonSkimmer } from './skimmer';

/** Where an object ends and a further document starts. One document has this only within a string. */
const NEXT_DOCUMENT = /\}[\s\p{Cc}]*[{[]/u;
/** A shorter message is searched for that only if it fails to parse. */
const SEARCHED_BYTES = 32 * KiB;

/** A message that is one item is gathered and parsed whole. Any other goes through a `JsonScanner`. */
export class JsonReader implements Reader {
  private readonly stream: TextStream;
  private scanner: JsonScanner | undefined;
  private whole = '';
  /** The first character that is not a space. */
  private first = '';
  private bytes = 0;
  private line = 1;

  constructor(
    private readonly settings: TextReadSettings,
    private readonly path: string[],
    private readonly sink: ItemSink,
    private readonly skimmer?: JsonSkimmer,
    private readonly header?: JsonHeader,
  ) {
    this.stream = new TextStream(settings.encoding);
  }

  push(chunk: Buffer): void {
    this.take(this.stream.push(chunk), chunk);
  }

  end(): void {
    this.take(this.stream.end(), NO_BYTES);
    if (this.scanner) return this.scanner.end();
    if (this.whole === '') throw new MessageError('it is empty, and JSON needs a value');
    const json = this.whole.trimEnd();
    const skimmed = this.skimmer?.itemAt(json, 0, this.line);
    let item: Item;
    try {
      item = skimmed?.json.length === json.length ? skimmed : jsonItem(json, this.line);
    } catch (error) {
      if (this.first !== '{' || !NEXT_DOCUMENT.test(json)) throw error;
      return this.startScanner().end();
    }
    this.sink.item(item);
  }

  private take(text: string, chunk: Buffer): void {
    if (this.scanner) return this.scanner.push(text);
    const { maxItemBytes } = this.settings;
    if (this.whole === '') {
      const rest = text.trimStart();
      if (rest.length < text.length) this.line += linesIn(text.slice(0, text.length - rest.length));
      text = rest;
      this.first = text.charAt(0);
    }
    this.bytes += chunk.length;
    this.whole += text;
    const { first, bytes } = this;
    if (first === '') return;
    const mayBeSeveral =
      first === '{' && (bytes > maxItemBytes || (bytes > SEARCHED_BYTES && NEXT_DOCUMENT.test(text)));
    if (first === '[' || first === '\x1e' || this.path.length > 0 || mayBeSeveral) this.startScanner();
    else if (bytes > maxItemBytes) throw tooLargeAsOneItem(maxItemBytes);
  }

  private startScanner(): JsonScanner {
    const { whole } = this;
    this.whole = '';
    this.scanner = new JsonScanner(
      this.path,
      this.settings.maxItemBytes,
      this.sink,
      this.line,
      this.skimmer,
      this.header,
    );
    this.scanner.push(whole);
    return this.scanner;
  }
}
