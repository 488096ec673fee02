import { MessageError } from '#core';
import { overLimit } from '../faults';
import type { ItemSink, Reader } from '../format';
import type { TextReadSettings } from '../settings';
import { linesIn, NO_BYTES, TextStream } from '../text/text-stream';
import { jsonItem, JsonScanner } from './scanner';
import type { JsonSkimmer } from './skimmer';

/** A message that is one item is gathered and parsed whole. Any other goes through a `JsonScanner`. */
export class JsonReader implements Reader {
  private readonly stream: TextStream;
  private scanner: JsonScanner | undefined;
  private whole = '';
  private bytes = 0;
  private line = 1;

  constructor(
    private readonly settings: TextReadSettings,
    private readonly path: string[],
    private readonly sink: ItemSink,
    private readonly skimmer?: JsonSkimmer,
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
    this.sink.item(skimmed?.json.length === json.length ? skimmed : jsonItem(json, this.line));
  }

  private take(text: string, chunk: Buffer): void {
    const { maxItemBytes } = this.settings;
    if (!this.scanner && this.whole === '') {
      const rest = text.trimStart();
      if (rest.length < text.length) this.line += linesIn(text.slice(0, text.length - rest.length));
      text = rest;
      if (text !== '' && (text[0] === '[' || this.path.length > 0)) {
        this.scanner = new JsonScanner(this.path, maxItemBytes, this.sink, this.line, this.skimmer);
      }
    }
    this.bytes += chunk.length;
    if (this.scanner) return this.scanner.push(text);
    this.whole += text;
    if (this.bytes > maxItemBytes && this.whole !== '') {
      throw new MessageError(`as one item it ${overLimit(maxItemBytes)}, or set "path" to the array that it holds`);
    }
  }
}
