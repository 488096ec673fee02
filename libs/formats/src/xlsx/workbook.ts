// The parts of a workbook that its sheets refer to.
import { posix } from 'node:path';
import { formatSize, MessageError, MiB } from '#core';
import { damaged, type Archive } from './archive';
import { builtInFormat, formatOfCode, type CellFormat } from './cell-formats';
import { PartParser, TextRuns, type Attributes, type PartHandler } from './part-parser';

/** What is read from these parts stays in memory. */
const MOST_HELD_BYTES = 256 * MiB;

export interface Sheet {
  name: string;
  path: string;
  isHidden: boolean;
}

export interface Workbook {
  archive: Archive;
  /** In the order of their tabs, without those that are only a chart. */
  sheets: Sheet[];
  strings: string[];
  /** By a cell's style. */
  formats: CellFormat[];
  is1904: boolean;
  /** It was written by a program that leaves its formulas for Excel to calculate. */
  awaitsCalculation: boolean;
}

interface Relation {
  id: string | undefined;
  type: string;
  path: string;
}

const isTrue = (flag: string | undefined) => flag === '1' || flag === 'true';

export async function openWorkbook(archive: Archive): Promise<Workbook> {
  const roots = archive.sizeOf('_rels/.rels') === undefined ? [] : await relationsOf(archive, '');
  const main = roots.find(({ type }) => type === 'officeDocument')?.path;
  if (main === undefined)
    throw new MessageError('it is a zip archive, but no Excel workbook; if it holds one, set "compress" to zip');
  if (main.endsWith('.bin')) throw new MessageError('it is a binary workbook (xlsb); save it as xlsx');

  const book: Workbook = { archive, sheets: [], strings: [], formats: [], is1904: false, awaitsCalculation: false };
  const relations = await relationsOf(archive, main);
  const byId = new Map(relations.map((relation) => [relation.id, relation]));
  await parse(archive, main, {
    open(element, attributes) {
      if (element === 'workbookPr') book.is1904 ||= isTrue(attributes['date1904']);
      if (element === 'calcPr') book.awaitsCalculation = isTrue(attributes['fullCalcOnLoad']);
      if (element !== 'sheet') return;
      const { name = '', state = 'visible' } = attributes;
      const relation = byId.get(relationId(attributes));
      if (!relation && state === 'visible') throw damaged(`the sheet "${name}" is missing`);
      if (relation?.type === 'worksheet')
        book.sheets.push({ name, path: relation.path, isHidden: state !== 'visible' });
    },
  });
  if (book.sheets.length === 0) throw new MessageError('it is an Office file with no sheet of cells');
  const [strings, styles] = ['sharedStrings', 'styles'].map((kind) => relations.find(({ type }) => type === kind));
  // Some programs name a part for strings and leave it out. A cell that needs one then fails.
  if (strings && archive.sizeOf(strings.path)) book.strings = await stringsOf(archive, strings.path);
  if (styles) book.formats = await formatsOf(archive, styles.path);
  return book;
}

function relationId(attributes: Attributes): string | undefined {
  return Object.entries(attributes).find(([name]) => name.endsWith(':id'))?.[1];
}

async function parse(archive: Archive, path: string, handler: PartHandler): Promise<void> {
  if ((archive.sizeOf(path) ?? 0) > MOST_HELD_BYTES) {
    throw new MessageError(
      `the workbook's ${path} expands to more than the limit of ${formatSize(MOST_HELD_BYTES)}; split it, or save the sheet as CSV`,
    );
  }
  const parser = new PartParser(path, handler);
  for await (const text of archive.textOf(path)) parser.write(text);
  parser.end();
}

async function relationsOf(archive: Archive, part: string): Promise<Relation[]> {
  const { dir, base } = posix.parse(part);
  const relations: Relation[] = [];
  await parse(archive, posix.join(dir, '_rels', `${base}.rels`), {
    open(element, { Id: id, Type = '', Target = '' }) {
      if (element === 'Relationship')
        relations.push({ id, type: posix.basename(Type), path: posix.resolve('/', dir, Target).slice(1) });
    },
  });
  return relations;
}

async function stringsOf(archive: Archive, path: string): Promise<string[]> {
  const strings: string[] = [];
  const runs = new TextRuns();
  await parse(archive, path, {
    open: (element) => runs.open(element),
    close: (element, text) => (element === 'si' ? strings.push(runs.take()) : runs.close(element, text)),
  });
  return strings;
}

async function formatsOf(archive: Archive, path: string): Promise<CellFormat[]> {
  const custom = new Map<number, CellFormat>();
  const ids: number[] = [];
  let list = '';
  await parse(archive, path, {
    open(element, { numFmtId = '0', formatCode = '' }) {
      if (element === 'numFmts' || element === 'cellXfs') list = element;
      else if (list === 'numFmts') custom.set(Number(numFmtId), formatOfCode(formatCode));
      else if (list === 'cellXfs' && element === 'xf') ids.push(Number(numFmtId));
    },
    close(element) {
      if (element === list) list = '';
    },
  });
  return ids.map((id) => custom.get(id) ?? builtInFormat(id));
}
