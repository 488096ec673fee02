import { z } from 'zod';
import { x12AcknowledgeSetting } from '../edi/acknowledging/settings';
import { acknowledgementWriter } from '../edi/acknowledging/writer';
import { x12Acknowledging } from '../edi/acknowledging/x12';
import { endsInterchange } from '../edi/completeness';
import { ediReader, rejectingEdiReader } from '../edi/reader';
import { ediReadSettings } from '../edi/settings';
import { ediWriter } from '../edi/writer';
import { x12Reading } from '../edi/x12-reading';
import { x12WriteShape, x12Writing } from '../edi/x12-writing';
import type { Format } from '../format';

const format = z.literal('x12').describe('ASC X12. Each transaction set is an item.');
const readSettings = z.strictObject({ format, ...ediReadSettings, acknowledge: x12AcknowledgeSetting });
const writeSettings = z.strictObject({ format, ...x12WriteShape });

export const x12: Format<typeof readSettings, typeof writeSettings> = {
  name: 'x12',
  itemAlone: 'this transaction set, within its ISA and GS envelopes',
  extension: 'edi',
  contentType: 'application/edi-x12',
  isEnveloped: () => true,
  completenessTest: () => endsInterchange,
  readSettings,
  writeSettings,
  reader: (settings) =>
    ediReader(x12Reading, settings, settings.acknowledge && x12Acknowledging(settings.acknowledge.kind)),
  rejectingReader: (settings, sink) =>
    rejectingEdiReader(x12Reading, settings, x12Acknowledging(settings.acknowledge?.kind ?? '997'), sink),
  writer: (settings, { acknowledges }) =>
    acknowledges
      ? acknowledgementWriter((delimiters) => x12Writing({ ...settings, delimiters }), settings)
      : ediWriter(x12Writing(settings), settings),
};
