import { UsageError } from '#core';
import { csv } from './csv/csv';
import { refusingOtherKinds } from './detection/file-kinds';
import { edifact } from './edifact/edifact';
import { fixed } from './fixed/fixed';
import type { Format, HeaderUse, OpenReader, Writer, WriterContext } from './format';
import { idocFlat } from './idoc-flat/idoc-flat';
import { idocXml } from './idoc-xml/idoc-xml';
import { json } from './json/json';
import { lines } from './lines/lines';
import { ndjson } from './ndjson/ndjson';
import { raw } from './raw/raw';
import { x12 } from './x12/x12';
import { xlsx } from './xlsx/xlsx';
import { xml } from './xml/xml';

/** The output of a format's `readSettings`. Other keys are ignored. */
export type ReadSettings = { format: string } & Record<string, unknown>;
/** The output of a format's `writeSettings`. Other keys are ignored. */
export type WriteSettings = { format: string } & Record<string, unknown>;

export const formats: readonly Format[] = [
  json,
  ndjson,
  csv,
  xlsx,
  xml,
  idocXml,
  idocFlat,
  x12,
  edifact,
  fixed,
  lines,
  raw,
];

export function formatNamed(name: string): Format {
  const format = formats.find((candidate) => candidate.name === name);
  if (format) return format;
  throw new UsageError(`"${name}" is not a format; use one of ${formats.map((known) => known.name).join(', ')}`);
}

export function isEnveloped(settings: ReadSettings): boolean {
  return formatNamed(settings.format).isEnveloped(settings);
}

export function openReader(settings: ReadSettings, fields?: readonly string[], headerUse?: HeaderUse): OpenReader {
  const format = formatNamed(settings.format);
  const open = format.reader(settings, fields, headerUse);
  return format === raw ? open : refusingOtherKinds(format.name, open);
}

export function createWriter(settings: WriteSettings, context: WriterContext): Writer {
  return formatNamed(settings.format).writer(settings, context);
}
