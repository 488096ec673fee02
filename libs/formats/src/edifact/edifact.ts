import { z } from 'zod';
import { acknowledgeWithContrl } from '../edi/acknowledging/contrl';
import { edifactAcknowledgeSetting } from '../edi/acknowledging/settings';
import { acknowledgementWriter } from '../edi/acknowledging/writer';
import { endsInterchange } from '../edi/completeness';
import { edifactReading } from '../edi/edifact-reading';
import { edifactWriteShape, edifactWriting } from '../edi/edifact-writing';
import { ediReader, rejectingEdiReader } from '../edi/reader';
import { ediReadSettings, optionalEncoding } from '../edi/settings';
import { ediWriter } from '../edi/writer';
import type { Format } from '../format';

const format = z.literal('edifact').describe('UN/EDIFACT. Each message, from UNH to UNT, is an item.');
const readSettings = z.strictObject({
  format,
  ...ediReadSettings,
  acknowledge: edifactAcknowledgeSetting,
  encoding: optionalEncoding.describe('For a sender whose UNB names the wrong character set, or who sends EBCDIC.'),
  terminator: z
    .string()
    .regex(/^(?:newline|[^A-Za-z\d\s.,/()_-])$/, 'must be newline, or one sign such as "~"')
    .optional()
    .describe('For a sender who ends segments with "newline", or with another sign, and does not say so in UNA.'),
});
const writeSettings = z.strictObject({ format, ...edifactWriteShape });

export const edifact: Format<typeof readSettings, typeof writeSettings> = {
  name: 'edifact',
  itemAlone: 'this EDIFACT message, within its UNB envelope',
  extension: 'edi',
  contentType: 'application/edifact',
  isEnveloped: () => true,
  completenessTest: () => endsInterchange,
  readSettings,
  writeSettings,
  reader: (settings) => ediReader(edifactReading(settings), settings, settings.acknowledge && acknowledgeWithContrl),
  rejectingReader: (settings, sink) =>
    rejectingEdiReader(edifactReading(settings), settings, acknowledgeWithContrl, sink),
  writer: (settings, { acknowledges }) =>
    acknowledges
      ? acknowledgementWriter((delimiters) => edifactWriting({ ...settings, delimiters }), settings)
      : ediWriter(edifactWriting(settings), settings),
};
