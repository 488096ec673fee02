import { z } from 'zod';
import type { Format } from '../format';
import { constantFraming } from '../framing';
import { encodingSetting, textReadSettings } from '../settings';
import { encodingNamed } from '../text/encoding';
import { endsValue } from './completeness';
import { JsonHeader } from './header';
import { JsonReader } from './reader';
import { jsonRendering } from './rendering';
import { JsonSkimmer } from './skimmer';

const format = z
  .literal('json')
  .describe('A JSON document, or several back to back. An array is split into its elements.');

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
  itemAlone: 'this element, in the array that it stood in',
  extension: 'json',
  contentType: 'application/json',
  isEnveloped: () => true,
  completenessTest: () => endsValue,
  hasTextItems: true,
  readSettings,
  writeSettings,

  reader(settings, fields, headerUse) {
    const skimmer = fields && new JsonSkimmer(fields);
    const path = pathSteps(settings.path ?? '');
    const use = path.length > 0 ? headerUse : undefined;
    return (sink) => new JsonReader(settings, path, sink, skimmer, use && new JsonHeader(use));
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
