import { resolve } from 'node:path';
import { UsageError } from '#core';
import { contains } from '../fixed/layout';
import { isCopied, type Field, type FixedReadSettings } from '../fixed/settings';
import type * as copybooks from './copybook';

export interface Layout {
  fields?: Field[];
  records?: { each?: string; fields: Field[] }[];
  header?: Field[];
  trailer?: Field[];
}

export type CopybookSettings = Layout & Pick<FixedReadSettings, 'encoding' | 'copybook' | 'byteOrder' | 'decimalComma'>;

/**
 * Read or write settings with the fields of their copybook in its place, so that they no longer depend on the file.
 * Read settings keep what was replaced under `asWritten`, for a command that changes them. Fails with a `UsageError`.
 */
export function withCopybook<Settings extends { format: string }>(
  settings: Settings,
  side: 'read' | 'write',
  folder: string,
): Settings {
  if (settings.format !== 'fixed') return settings;
  const own = settings as Settings & CopybookSettings;
  const { copybook, fields, records, header, trailer } = own;
  if (copybook === undefined) {
    const entries = [fields, header, trailer, ...(records ?? []).map((kind) => kind.fields)].flatMap(
      (list) => list ?? [],
    );
    if (entries.some((field) => contains(field, isCopied)) || (own.byteOrder ?? own.decimalComma) !== undefined) {
      throw new UsageError(
        '"copybook" is needed for "record", "where", "values", "use", "byteOrder" and "decimalComma"',
      );
    }
    return settings;
  }
  const file = resolve(folder, copybook);
  const layout = (require('./copybook') as typeof copybooks).copiedLayout(file, own, side);
  const asWritten = side === 'read' ? { copybook: file, fields, records, header, trailer } : undefined;
  return { ...settings, ...layout, copybook: undefined, asWritten };
}
