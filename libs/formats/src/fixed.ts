import type { Format } from './format';
import { fixedReader } from './fixed/reader';
import { readSettings, writeSettings } from './fixed/settings';
import { fixedWriter } from './fixed/writer';

export const fixed: Format<typeof readSettings, typeof writeSettings> = {
  name: 'fixed',
  extension: 'dat',
  contentType: 'application/octet-stream',
  isEnveloped: ({ trailer }) => trailer !== undefined,
  readSettings,
  writeSettings,
  reader: fixedReader,
  writer: fixedWriter,
};
