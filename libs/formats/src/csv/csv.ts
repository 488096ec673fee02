import { z } from 'zod';
import type { Format } from '../format';
import { encodingSetting, newlineSetting, textReadSettings } from '../settings';
import { lineSplitter } from '../text/line-splitter';
import { endsRow } from './completeness';
import { CsvRows } from './reader';
import { csvWriter } from './writer';

const format = z.literal('csv').describe('A table of delimited text. Each row is an item.');

const delimiter = z
  .string()
  .regex(/^[^"\r\n]+$/, 'a delimiter is one or more characters, with no quote or line break')
  .overwrite((text) => (text === 'tab' || text === '\\t' ? '\t' : text));

const columns = z
  .array(z.string().min(1))
  .min(1)
  .refine((names) => new Set(names).size === names.length, 'a column is named twice');

const readSettings = z.strictObject({
  format,
  delimiter: delimiter
    .optional()
    .describe('What separates cells. Unset, it is found among comma, semicolon, tab and "|".'),
  quote: z.string().max(1).default('"').describe('What encloses a cell. Empty if quotes are ordinary text.'),
  header: z.boolean().default(true).describe('Whether a row names the columns.'),
  columns: columns
    .optional()
    .describe('Names that the header must have, in any order and letter case. Without a header, the names in order.'),
  skip: z.int().min(0).max(10_000).default(0).describe('How many lines at the top to pass over.'),
  trim: z.boolean().default(false).describe('Removes the spaces around each value.'),
  keepTotals: z.boolean().default(false).describe('Takes rows of totals and subtotals as items too.'),
  ...textReadSettings,
});

const writeSettings = z.strictObject({
  format,
  delimiter: delimiter.default(',').describe('What separates cells.'),
  header: z.boolean().default(true).describe('Whether the first row names the columns.'),
  columns: columns
    .optional()
    .describe(
      "The fields to write, in order. Unset, they are the item's own, and items that differ never share a batch.",
    ),
  quoteAll: z.boolean().default(false).describe('Quotes every cell, not only those that need it.'),
  guardFormulas: z
    .boolean()
    .default(true)
    .describe('Puts an apostrophe before text that a spreadsheet would run as a formula. Turn it off for a program.'),
  bom: z
    .boolean()
    .default(false)
    .describe('Starts a Unicode file with a byte order mark, which Excel needs for UTF-8.'),
  encoding: encodingSetting,
  newline: newlineSetting,
});

export const csv: Format<typeof readSettings, typeof writeSettings> = {
  name: 'csv',
  extension: 'csv',
  contentType: 'text/csv',
  isEnveloped: () => false,
  completenessTest: endsRow,
  continuesAfterCut: () => true,
  readSettings,
  writeSettings,

  reader(settings) {
    const split = lineSplitter(settings);
    return (sink) => split(new CsvRows(settings, sink));
  },

  writer: csvWriter,
};
