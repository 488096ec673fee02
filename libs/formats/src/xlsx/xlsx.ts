import { z } from 'zod';
import { UsageError } from '#core';
import { csv } from '../csv/csv';
import { markedKindOf } from '../detection/raw-ends';
import type { Format } from '../format';
import type * as Reading from './reader';

const { columns, skip, skipLast, trim, keepTotals, maxItemBytes } = csv.readSettings.shape;

const NOT_WRITTEN = 'can only be read. For a file that Excel opens, write csv with bom: true';

const readSettings = z.strictObject({
  format: z.literal('xlsx').describe('A sheet of an Excel workbook. Each row is an item.'),
  sheet: z
    .union([z.string().min(1), z.int().min(1)])
    .optional()
    .describe("The sheet's name, or its position from 1. Unset, only one sheet may hold a table."),
  header: z.boolean().default(true).describe('Whether a row names the columns.'),
  columns,
  skip: skip.describe('How many rows at the top to pass over.'),
  skipLast: skipLast.describe('How many rows at the end to pass over, up to the last that has a value.'),
  trim,
  keepTotals,
  keepErrors: z.boolean().default(false).describe('Takes errors such as `#N/A` as text. Otherwise their rows fail.'),
  maxItemBytes,
});

const writeSettings = z.strictObject({
  format: z
    .literal('xlsx')
    .refine(() => false, `is xlsx, which ${NOT_WRITTEN}`)
    .describe(`Refused: a workbook ${NOT_WRITTEN}.`),
});

/** The last two are settings of every format, which this one has to heed itself. */
export type XlsxSettings = z.output<typeof readSettings> & {
  types?: Record<string, { type?: string; decimal?: string; group?: string }>;
  maxExpandedBytes?: number;
};

export const xlsx: Format<typeof readSettings, typeof writeSettings> = {
  name: 'xlsx',
  itemAlone: 'this row as CSV text, under its header and the line that starts with "sheet="',
  itemExtension: 'csv',
  isTable: true,
  hasTypedCells: true,
  extension: 'xlsx',
  contentType: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  isEnveloped: () => true,
  completenessTest:
    () =>
    ({ head, tail, content }) =>
      markedKindOf(head)?.isWhole(tail, content.sizeBytes) ?? false,
  readsInSteps: true,
  readSettings,
  writeSettings,

  reader: (settings) => (sink) => new (require('./reader') as typeof Reading).WorkbookReader(settings, sink),

  writer() {
    throw new UsageError(`xlsx ${NOT_WRITTEN}`);
  },
};
