import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { errorCode, errorText, formatSize, isFields, MiB, setField, stringifyJson, UsageError, type Item } from '#core';
import type { ItemSink } from '../format';
import { PieceReader, readPieces } from '../reading-loop';
import { formatNamed, openReader, type ReadSettings } from '../registry';
import type { TableRow } from './packed-rows';
import { formatOfTable, type TableSettings } from './settings';
import { TableRows } from './table-rows';

const MAX_FILE_BYTES = 256 * MiB;
const UNPACKED = { maxExpandedBytes: MAX_FILE_BYTES, maxArchiveBytes: MAX_FILE_BYTES };

/** Also in UTF-16. */
export function endsWithLineBreak(bytes: Buffer): boolean {
  return /[\r\n]\0?$/.test(bytes.subarray(-2).toString('latin1'));
}

function rowOfJson({ value }: Item, number: number): TableRow {
  if (!isFields(value)) throw new Error(`row ${number} is no object; write [{ "column": "text" }, ...]`);
  for (const [column, cell] of Object.entries(value)) {
    if (Array.isArray(cell) || isFields(cell))
      throw new Error(`row ${number} has a list or an object under ${column}, where text is needed`);
    if (typeof cell !== 'string') setField(value, column, cell === null ? '' : stringifyJson(cell));
  }
  return value as TableRow;
}

function readSettingsOf({ file, key, ...given }: TableSettings): ReadSettings {
  const format = formatOfTable({ file, ...given });
  const tabular = format !== 'json' && { columns: key, keepTotals: true };
  return formatNamed(format).readSettings.parse({ ...given, format, ...tabular }) as ReadSettings;
}

async function readRows(settings: TableSettings): Promise<TableRows> {
  const read = readSettingsOf(settings);
  const table = new TableRows(settings.key);
  const sink: ItemSink = {
    item(item) {
      const place = table.count + 1;
      if (read.format === 'json') table.add(rowOfJson(item, place), place);
      else table.add(item.value as TableRow, item.line ?? place);
    },
    fault(error) {
      throw new Error(error);
    },
  };
  const file = await open(settings.file);
  try {
    const { size } = await file.stat();
    if (size === 0) throw new Error('it is empty');
    if (size > MAX_FILE_BYTES) throw new Error(`it is larger than the limit of ${formatSize(MAX_FILE_BYTES)}`);
    const reader = new PieceReader(openReader(read), sink);
    const chunks = file.createReadStream({ autoClose: false, highWaterMark: MiB });
    await readPieces({ chunks, wrapper: undefined, ...UNPACKED }, (piece) => {
      if (piece.bytes.length > 0) table.endsLine = endsWithLineBreak(piece.bytes);
      reader.read(piece);
    });
    return table;
  } finally {
    await file.close();
  }
}

/** Reads all rows, and lets other work run meanwhile. One bad row fails it, with a `UsageError` that names the file. */
export function readTable(settings: TableSettings): Promise<TableRows> {
  return readRows(settings).catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') throw new UsageError(`${settings.file} does not exist`);
    throw new UsageError(`${basename(settings.file)}: ${errorText(error)}`);
  });
}
