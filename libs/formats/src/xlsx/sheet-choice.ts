import { MessageError } from '#core';
import { quoted } from '../faults';
import { rowsOf } from './sheet-rows';
import type { Sheet, Workbook } from './workbook';

/** A longer single column is a list of data. */
const MOST_NOTE_ROWS = 20;
const MOST_LISTED = 20;

export interface Choice {
  /** Undefined if every sheet is empty. */
  sheet: Sheet | undefined;
  /** A note for each sheet that has values, and is left out although no setting says so. */
  leftOut: string[];
}

const listed = (sheets: Sheet[]) =>
  sheets
    .map(({ name }, at) => (at < MOST_LISTED ? quoted(name) : '…'))
    .slice(0, MOST_LISTED + 1)
    .join(', ');

const comparable = (name: string | number) => String(name).trim().normalize().toLowerCase();

/** The sheet that is named, or else the only one that can be meant. */
export async function chooseSheet(book: Workbook, wanted: string | number | undefined): Promise<Choice> {
  const { sheets } = book;
  if (wanted !== undefined) return { sheet: sheetNamed(sheets, wanted), leftOut: [] };
  if (sheets.length === 1) return { sheet: sheets[0], leftOut: [] };
  const [filled, tables]: [Sheet[], Sheet[]] = [[], []];
  for (const sheet of sheets) {
    const content = await contentOf(book, sheet);
    if (content) filled.push(sheet);
    if (content === 'table') tables.push(sheet);
  }
  const visibleTables = tables.filter(({ isHidden }) => !isHidden);
  const [sheet, second] = visibleTables.length > 0 ? visibleTables : filled;
  if (second) throw new MessageError(`it has several sheets with data (${listed(filled)}); set "sheet" to one of them`);
  const leftOut = filled
    .filter((other) => other !== sheet)
    .map(({ name, isHidden }) => {
      const cause = isHidden ? 'is hidden' : 'holds no table';
      return `the sheet ${quoted(name)} ${cause}, and is left out; "sheet" names the one to read`;
    });
  return { sheet, leftOut };
}

/** YAML makes a number of a name such as 2026, so a number is first tried as a name. */
function sheetNamed(sheets: Sheet[], wanted: string | number): Sheet {
  const sheet =
    sheets.find(({ name }) => name === String(wanted)) ??
    sheets.find(({ name }) => comparable(name) === comparable(wanted)) ??
    (typeof wanted === 'number' ? sheets[wanted - 1] : undefined);
  if (sheet) return sheet;
  throw new MessageError(`it has no sheet ${JSON.stringify(wanted)} (it has ${listed(sheets)}); correct "sheet"`);
}

/** Reads no further than it has to. */
async function contentOf(book: Workbook, sheet: Sheet): Promise<'table' | 'notes' | undefined> {
  let count = 0;
  for await (const rows of rowsOf(book, sheet)) {
    count += rows.length;
    if (count > MOST_NOTE_ROWS || rows.some(({ cells }) => cells.filter(Boolean).length > 1)) return 'table';
  }
  return count > 0 ? 'notes' : undefined;
}
