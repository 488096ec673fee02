import { ZipFile } from 'yazl';
import { whole } from '#core';

/** Text, a number, nothing, or the XML that follows a cell's reference, such as `t="b"><v>1</v>`. */
export type Cell = string | number | null | { xml: string };

export interface WorkbookOptions {
  /** The format of style 1, 2 and so on: a code, or the number of a built-in one. */
  formats?: (string | number)[];
  hidden?: string[];
  /** XML in the workbook's own part. */
  properties?: string;
  /** Parts to add or replace. */
  parts?: Record<string, string | Buffer>;
  compress?: boolean;
}

const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const escaped = (text: string) => text.replace(/[&<"\r]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const relations = (links: string[][]) =>
  `<Relationships>${links.map(([type, target], at) => `<Relationship Id="r${at}" Type="${OFFICE}/${type}" Target="${target}"/>`).join('')}</Relationships>`;

export function zipOf(parts: Record<string, string | Buffer>, compress = true): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(parts)) zip.addBuffer(Buffer.from(content), name, { compress });
  zip.end();
  return whole(zip.outputStream as AsyncIterable<Buffer>);
}

export function workbookOf(sheets: Record<string, Cell[][]>, options: WorkbookOptions = {}): Promise<Buffer> {
  const { formats = [], hidden = [], properties = '' } = options;
  const strings = new Map<string, number>();
  function cellXml(cell: Cell): string {
    if (typeof cell === 'number') return `><v>${cell}</v>`;
    if (typeof cell !== 'string') return cell?.xml ?? '>';
    if (!strings.has(cell)) strings.set(cell, strings.size);
    return `t="s"><v>${strings.get(cell)}</v>`;
  }
  const rowXml = (cells: Cell[], row: number) =>
    `<row r="${row + 1}">${cells.map((cell, at) => `<c r="${String.fromCharCode(65 + at)}${row + 1}"${cellXml(cell).replace(/^(?!>)/, ' ')}</c>`).join('')}</row>`;
  const names = Object.keys(sheets);
  const tabs = names.map(
    (name, at) => `<sheet name="${name}" state="${hidden.includes(name) ? 'hidden' : 'visible'}" r:id="r${at}"/>`,
  );
  const codes = formats.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${escaped(String(code))}"/>`);
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === 'number' ? code : 164 + at}"/>`);
  const parts = {
    '_rels/.rels': relations([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook xmlns:r="${OFFICE}">${properties}<sheets>${tabs.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...names.map((_, at) => ['worksheet', `/xl/sheet${at + 1}.xml`]),
      ['sharedStrings', 'strings.xml'],
      ['styles', 'styles.xml'],
    ]),
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/sheet${at + 1}.xml`,
        `<worksheet><sheetData>${rows.map(rowXml).join('')}</sheetData></worksheet>`,
      ]),
    ),
    'xl/strings.xml': `<sst>${[...strings.keys()].map((text) => `<si><t>${escaped(text)}</t></si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/>${styles.join('')}</cellXfs></styleSheet>`,
  };
  return zipOf({ ...parts, ...options.parts }, options.compress);
}
