import { extname } from 'node:path';
import { z } from 'zod';
import { localPath, text } from '#settings';
import { csv } from '../csv/csv';
import { encodingName } from '../settings';
import { xlsx } from '../xlsx/xlsx';

const FORMATS = ['csv', 'json', 'xlsx'] as const;

export function formatOfTable({ file, format }: { file: string; format?: string }): string {
  return format ?? FORMATS.find((name) => extname(file).toLowerCase() === `.${name}`) ?? 'csv';
}

const APPLIES_TO = { delimiter: ['csv'], encoding: ['csv', 'json'], sheet: ['xlsx'] };

export const tableSettings = z
  .strictObject({
    file: localPath.describe('CSV with a header, a JSON array of objects, or an Excel workbook.'),
    key: z
      .union([text.transform((column) => [column]), csv.readSettings.shape.columns.unwrap()])
      .optional()
      .describe('The column, or the columns, that tell one row from all others. `$table` needs it.'),
    format: z.enum(FORMATS).optional().describe('Unset: `json` or `xlsx` for a file with that ending, else `csv`.'),
    delimiter: csv.readSettings.shape.delimiter,
    encoding: encodingName.optional().describe('Such as `windows-1252`. Unset: `utf-8`.'),
    sheet: xlsx.readSettings.shape.sheet,
  })
  .superRefine((table, context) => {
    for (const [setting, formats] of Object.entries(APPLIES_TO)) {
      if (setting in table && !formats.includes(formatOfTable(table)))
        context.addIssue({ code: 'custom', path: [setting], message: `applies only to ${formats.join(' and ')}` });
    }
  });

export type TableSettings = z.output<typeof tableSettings>;
