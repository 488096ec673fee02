import { z } from 'zod';
import { ItemError } from '#core';
import type { Format } from '../format';
import { constantFraming } from '../framing';
import { encodingSetting } from '../settings';
import { textRenderer } from '../text/encoding';
import { endsKnownKind } from './completeness';

const format = z.literal('raw').describe('The whole message is one item, and its bytes are not looked at.');
const readSettings = z.strictObject({ format });
const writeSettings = z.strictObject({
  format,
  encoding: encodingSetting.describe('The encoding of an item that is text. Raw content is never converted.'),
});

export const raw: Format<typeof readSettings, typeof writeSettings> = {
  name: 'raw',
  extension: 'bin',
  contentType: 'application/octet-stream',
  isEnveloped: () => true,
  completenessTest: () => endsKnownKind,
  continuesAfterCut: () => true,
  readSettings,
  writeSettings,

  reader: () => (sink) => {
    const chunks: Buffer[] = [];
    return {
      push: (chunk) => void chunks.push(chunk),
      end: () => sink.item({ value: {}, bytes: chunks.length === 1 ? chunks[0] : Buffer.concat(chunks) }),
    };
  },

  writer(settings) {
    const rendered = textRenderer(settings.encoding);
    return {
      ...constantFraming(),
      render({ value, bytes }) {
        if (bytes) return { data: bytes };
        if (typeof value === 'string') return { data: rendered(value) };
        throw new ItemError('only a raw message or text can be written as raw; map the item to text, or write json');
      },
    };
  },
};
