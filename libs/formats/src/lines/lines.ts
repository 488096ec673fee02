import { z } from 'zod';
import { isFields, ItemError } from '#core';
import type { Format } from '../format';
import { constantFraming } from '../framing';
import { encodingSetting, NEWLINES, newlineSetting, textReadSettings } from '../settings';
import { textRenderer } from '../text/encoding';
import { scalarText } from '../text/field-text';
import { lineSplitter } from '../text/line-splitter';

const format = z.literal('lines').describe('Plain text. Each line that is not blank is an item, as a string.');
const readSettings = z.strictObject({ format, ...textReadSettings });
const writeSettings = z.strictObject({ format, encoding: encodingSetting, newline: newlineSetting });

export const lines: Format<typeof readSettings, typeof writeSettings> = {
  name: 'lines',
  itemAlone: 'this line',
  extension: 'txt',
  contentType: 'text/plain',
  isEnveloped: () => false,
  completenessTest: () => (sample) => sample.endsLine,
  continuesAfterCut: () => true,
  hasTextItems: true,
  readSettings,
  writeSettings,

  reader(settings) {
    const split = lineSplitter(settings);
    return (sink) =>
      split({
        line(value, line) {
          if (value.trim() !== '') sink.item({ value, line });
        },
        badLine: (error, content) => sink.fault(error, content),
      });
  },

  writer(settings) {
    const rendered = textRenderer(settings.encoding);
    const newline = NEWLINES[settings.newline];
    return {
      ...constantFraming(),
      render({ value }) {
        // `map` gives an object, so one with a single field stands for that field.
        const [only, second] = isFields(value) ? Object.entries(value) : [];
        const [name, line] = only && !second ? only : ['the item', value];
        const text = scalarText(line, name);
        if (/[\r\n\u0085]/.test(text)) throw new ItemError(`${name} holds a line break, so it is not one line`);
        return { data: rendered(text + newline) };
      },
    };
  },
};
