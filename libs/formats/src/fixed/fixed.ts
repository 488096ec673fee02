import type { Format } from '../format';
import { fixedReader } from './reader';
import { readSettings, writeSettings } from './settings';
import { fixedWriter } from './writer';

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
