import { z } from 'zod';
import { controlSettings } from '../control-totals/settings';
import { encodingSetting, newlineSetting, textReadSettings } from '../settings';

const format = z.literal('csv').describe('A table of delimited text. Each row is an item.');

const delimiter = z
  .string()
  .regex(/^[^"\r\n]+$/, 'a delimiter is one or more characters, with no quote or line break')
  .overwrite((text) => (text === 'tab' || text === '\\t' ? '\t' : text));

const columns = z
  .array(z.string().min(1))
  .min(1)
  .refine((names) => new Set(names).size === names.length, 'a column is named twice');

const equals = z
  .string()
  .regex(/^\S(?:.*\S)?$/, 'must be text with no space at either end')
  .describe('The text of the first cell in every row of this kind.');

const rowKind = z.strictObject({
  equals: equals.optional(),
  columns: columns.optional().describe('The names of its cells, in order. Unset: `column1`, `column2` and so on.'),
});

export type RowKindSettings = z.output<typeof rowKind>;

const lineCount = z.int().min(0).max(10_000).default(0);

export const readSettings = z.strictObject({
  format,
  delimiter: delimiter
    .optional()
    .describe('What separates cells. Unset, it is found among comma, semicolon, tab and "|".'),
  quote: z.string().max(1).default('"').describe('What encloses a cell. Empty if quotes are ordinary text.'),
  escape: z
    .string()
    .regex(/^[^\r\n]$/, 'must be one character; write a backslash in single quotes')
    .optional()
    .describe('Makes text of the quote, delimiter, line end or escape character after it. Mostly a backslash.'),
  header: z
    .union([z.boolean(), rowKind])
    .default(true)
    .describe('Whether a row names the columns. Or the layout of a first row that is no item, and gives `$header`.'),
  columns: columns
    .optional()
    .describe('Names that the header must have, in any order and letter case. Without a header, the names in order.'),
  records: z
    .array(
      rowKind.extend({
        each: z.string().min(1).optional().describe('Adds these rows to the item before them, as a list of this name.'),
      }),
    )
    .min(1)
    .optional()
    .describe('Several kinds of row, told apart by `equals`. No row then names the columns.'),
  trailer: rowKind
    .extend({ equals })
    .optional()
    .describe('The layout of a last row that is no item. A file without it fails whole.'),
  ...controlSettings,
  skip: lineCount.describe('How many lines at the top to pass over.'),
  skipLast: lineCount.describe('How many lines at the end to pass over, not counting empty ones after them.'),
  trim: z.boolean().default(false).describe('Removes the spaces around each value.'),
  keepTotals: z.boolean().default(false).describe('Takes rows of totals and subtotals as items too.'),
  ...textReadSettings,
});

export const writeSettings = z.strictObject({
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

export type CsvSettings = z.output<typeof readSettings>;
