import { z } from 'zod';
import { errorText, parseJson, type Value } from '#core';
import type { Format } from '../format';
import { constantFraming } from '../framing';
import { objectsOfLine } from '../json/back-to-back';
import { endsLineOrValue } from '../json/completeness';
import { jsonRendering } from '../json/rendering';
import { JsonSkimmer } from '../json/skimmer';
import { encodingSetting, NEWLINES, newlineSetting, textReadSettings } from '../settings';
import { readingEncoding } from '../text/encoding';
import { lineSplitter } from '../text/line-splitter';

const format = z.literal('ndjson').describe('One JSON value on each line.');
const readSettings = z.strictObject({ format, ...textReadSettings });
const writeSettings = z.strictObject({ format, encoding: encodingSetting, newline: newlineSetting });

export const ndjson: Format<typeof readSettings, typeof writeSettings> = {
  name: 'ndjson',
  itemAlone: 'this line',
  extension: 'ndjson',
  contentType: 'application/x-ndjson',
  isEnveloped: () => false,
  completenessTest: () => endsLineOrValue,
  hasTextItems: true,
  readSettings,
  writeSettings,

  reader(settings, fields) {
    const skimmer = fields && new JsonSkimmer(fields);
    const split = lineSplitter(settings);
    const { encode } = readingEncoding(settings.encoding);
    return (sink) =>
      split({
        line(text, line) {
          // This also drops the byte order marks of files that were joined.
          const json = text.trim();
          if (json === '') return;
          const skimmed = skimmer?.itemAt(json, 0, line);
          if (skimmed?.json.length === json.length) return sink.item(skimmed);
          let value: Value;
          try {
            value = parseJson(json);
          } catch (error) {
            const items = objectsOfLine(json, line);
            if (items) return items.forEach((item) => sink.item(item));
            return sink.fault(`line ${line} is not valid JSON: ${errorText(error)}`, encode(text));
          }
          sink.item({ value, json, line });
        },
        badLine: (error, content) => sink.fault(error, content),
      });
  },

  writer(settings) {
    const { rendersJson, render } = jsonRendering(settings.encoding, NEWLINES[settings.newline]);
    return { ...constantFraming(), rendersJson, render };
  },
};
