import { withControls } from '../control-totals/with-controls';
import type { Format } from '../format';
import { lineSplitter } from '../text/line-splitter';
import { completenessOf } from './completeness';
import { csvLines } from './reader';
import { checkKinds, hasRowKinds } from './row-kinds';
import { readSettings, writeSettings } from './settings';
import { csvWriter } from './writer';

export const csv: Format<typeof readSettings, typeof writeSettings> = {
  name: 'csv',
  itemAlone: 'this row, under its header',
  isTable: true,
  extension: 'csv',
  contentType: 'text/csv',
  isEnveloped: ({ trailer, verify }) => trailer !== undefined || verify !== undefined,
  completenessTest: completenessOf,
  continuesAfterCut: (settings) => !hasRowKinds(settings) && !settings.skipLast,
  readSettings,
  writeSettings,

  reader(settings) {
    checkKinds(settings);
    const split = lineSplitter(settings);
    return withControls(settings, (sink) => split(csvLines(settings, sink)));
  },

  writer: csvWriter,
};
