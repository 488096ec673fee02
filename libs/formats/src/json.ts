import { z } from 'zod';
import { MessageError } from '#core';
import { encodingNamed } from './encoding';
import type { Format, ItemSink, Reader } from './format';
import { constantFraming } from './framing';
import { jsonRendering } from './json-rendering';
import { jsonItem, JsonScanner } from './json-scanner';
import { overLimit } from './line-splitter';
import { encodingSetting, textReadSettings, type TextReadSettings } from './settings';
import { linesIn, NO_BYTES, TextStream } from './text-stream';

const format = z.literal('json').describe('One JSON document. An array is split into its elements.');

const readSettings = z.strictObject({
  format,
  path: z.string().optional().describe('The array that holds the items, such as /data/orders or data.orders.'),
  ...textReadSettings,
});

const writeSettings = z.strictObject({
  format,
  wrap: z.string().min(1).optional().describe('Puts the array of items in an object, under this key.'),
  encoding: encodingSetting,
});

export const json: Format<typeof readSettings, typeof writeSettings> = {
  name: 'json',
  extension: 'json',
  contentType: 'application/json',
  enveloped: true,
  readSettings,
  writeSettings,

  reader(settings) {
    const path = pathSteps(settings.path ?? '');
    return (sink) => new JsonReader(settings, path, sink);
  },

  writer({ wrap, encoding }, { batched }) {
    const { encode } = encodingNamed(encoding);
    const [header, trailer] = wrap === undefined ? ['[', ']'] : [`{${JSON.stringify(wrap)}:[`, ']}'];
    const bare = !batched && wrap === undefined;
    const framing = bare ? constantFraming() : constantFraming(encode(header), encode(trailer), encode(','));
    return { ...framing, ...jsonRendering(encoding, '') };
  },
};

/** A JSON Pointer, or keys joined by dots or slashes. */
function pathSteps(path: string): string[] {
  if (!path.startsWith('/'))
    return path
      .replace(/^\$(?=\.|$)/, '')
      .replaceAll('[*]', '')
      .split(/[./]/)
      .filter(Boolean);
  const steps = path.split('/').filter(Boolean);
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** A message that is one item is gathered and parsed whole. Any other goes through a `JsonScanner`. */
class JsonReader implements Reader {
  private readonly stream: TextStream;
  private scanner: JsonScanner | undefined;
  private whole = '';
  private bytes = 0;
  private line = 1;

  constructor(
    private readonly settings: TextReadSettings,
    private readonly path: string[],
    private readonly sink: ItemSink,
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
    this.sink.item(jsonItem(this.whole.trimEnd(), this.line));
  }

  private take(text: string, chunk: Buffer): void {
    const { maxItemBytes } = this.settings;
    if (!this.scanner && this.whole === '') {
      const rest = text.trimStart();
      if (rest.length < text.length) this.line += linesIn(text.slice(0, text.length - rest.length));
      text = rest;
      if (text !== '' && (text[0] === '[' || this.path.length > 0)) {
        this.scanner = new JsonScanner(this.path, maxItemBytes, this.sink, this.line);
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
