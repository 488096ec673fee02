import { withControls } from '../control-totals/with-controls';
import type { Format } from '../format';
import { endsRecord } from './completeness';
import { fixedReader } from './reader';
import { endsLines } from './record-ends';
import { readSettings, writeSettings } from './settings';
import { fixedWriter } from './writer';

export const fixed: Format<typeof readSettings, typeof writeSettings> = {
  name: 'fixed',
  itemAlone: "this item's records, between any header and trailer",
  extension: 'dat',
  contentType: 'application/octet-stream',
  isEnveloped: ({ trailer, verify }) => trailer !== undefined || verify !== undefined,
  completenessTest: (settings) => (settings.verify && !settings.trailer ? undefined : endsRecord(settings)),
  continuesAfterCut: ({ trailer, newline }) => !trailer && endsLines(newline),
  readSettings,
  writeSettings,
  reader: (settings) => withControls(settings, fixedReader(settings)),
  writer: fixedWriter,
};
