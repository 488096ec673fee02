// Nearly all rows are written in one way, which regular expressions read several times faster than the XML parser does.

/** Without markup, references or control characters. */
const TEXT = "[ -%'-;=-\\ufffd]*";
const ATTRIBUTES = '(?: [\\w:]{1,40}="[\\w:. ]*"){0,20}';
const ROW = new RegExp(`<row r="(\\d+)"${ATTRIBUTES}>`, 'y');
const CELL = new RegExp(
  '<c r="([A-Z]+)\\d+"(?: s="(\\d+)")?(?: t="(\\w+)")?(?: ?/>|>(?:' +
    `(<f${ATTRIBUTES}(?:/>|>${TEXT}</f>))?<v>(${TEXT})</v>|<is><t(?: xml:space="preserve")?>(${TEXT})</t></is>` +
    ')</c>)',
  'y',
);

export const ROW_END = '</row>';

export type PlainCell = [
  xml: string,
  column: string,
  style?: string,
  type?: string,
  formula?: string,
  value?: string,
  inlineText?: string,
];

/** The row that starts at this offset, if all of it is there and is written in that way. */
export function plainRowAt(
  xml: string,
  at: number,
): { reference: string; cells: PlainCell[]; end: number } | undefined {
  ROW.lastIndex = at;
  const reference = ROW.exec(xml)?.[1];
  if (reference === undefined) return undefined;
  const cells: PlainCell[] = [];
  let end = (CELL.lastIndex = ROW.lastIndex);
  for (let cell; (cell = CELL.exec(xml)); end = CELL.lastIndex) cells.push(cell as unknown as PlainCell);
  return xml.startsWith(ROW_END, end) ? { reference, cells, end: end + ROW_END.length } : undefined;
}
