import { z } from 'zod';
import type { Format } from '../format';
import { encodingSetting, newlineSetting, textReadSettings } from '../settings';
import { layoutsSetting } from './layouts';
import { idocFlatReader } from './reader';
import { idocFlatWriter } from './writer';

const format = z
  .literal('idoc-flat')
  .describe('SAP IDocs as a file port writes them: a control record, then data records.');
const readSettings = z.strictObject({ format, ...textReadSettings, layouts: layoutsSetting });
const writeSettings = z.strictObject({
  format,
  encoding: encodingSetting,
  newline: newlineSetting,
  layouts: layoutsSetting,
  pad: z.boolean().default(false).describe('Fills every data record with spaces to its full 1063 characters.'),
});

export const idocFlat: Format<typeof readSettings, typeof writeSettings> = {
  name: 'idoc-flat',
  itemAlone: 'this IDoc',
  extension: 'idoc',
  contentType: 'text/plain',
  isEnveloped: () => false,
  readSettings,
  writeSettings,
  reader: idocFlatReader,
  writer: idocFlatWriter,
};
