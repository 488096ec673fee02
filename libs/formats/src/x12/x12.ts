import { z } from 'zod';
import { endsInterchange } from '../edi/completeness';
import { ediReader } from '../edi/reader';
import { ediReadSettings } from '../edi/settings';
import { ediWriter } from '../edi/writer';
import { x12Reading } from '../edi/x12-reading';
import { x12WriteShape, x12Writing } from '../edi/x12-writing';
import type { Format } from '../format';

const format = z.literal('x12').describe('ASC X12. Each transaction set is an item.');
const readSettings = z.strictObject({ format, ...ediReadSettings });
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
  reader: (settings) => ediReader(x12Reading, settings),
  writer: (settings) => ediWriter(x12Writing(settings), settings),
};
