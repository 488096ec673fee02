import type { Format } from '../format';
import { endsRecord } from './completeness';
import { fixedReader } from './reader';
import { readSettings, writeSettings } from './settings';
import { fixedWriter } from './writer';

export const fixed: Format<typeof readSettings, typeof writeSettings> = {
  name: 'fixed',
  extension: 'dat',
  contentType: 'application/octet-stream',
  isEnveloped: ({ trailer }) => trailer !== undefined,
  completenessTest: endsRecord,
  continuesAfterCut: ({ trailer, newline }) => !trailer && newline !== 'none',
  readSettings,
  writeSettings,
  reader: fixedReader,
  writer: fixedWriter,
};
