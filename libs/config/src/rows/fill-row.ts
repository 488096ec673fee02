import { didYouMean } from '#settings';
import type { TableRow } from '#formats';
import { substitute, type Substitution } from '../reading/variables';
import { cellText, UnfitCell } from './cell-text';
import type { SettingKind } from './setting-kind';

/** `$${` is matched too, so that what follows it is not taken for a reference. */
const CELL_REFERENCE = /\$\$\{|\$\{each\.([^}]+?)(?::-([^}]*))?\}/g;

/** The row from which a route is made. */
export interface Row {
  cells: TableRow;
  columns: ReadonlySet<string>;
  /** The table's file, as messages name it. */
  file: string;
  number: number;
  /** The route's name as it is written, which all its rows share. */
  template: string;
}

export const namesCell = (written: string) => written.replaceAll('$${', '').includes('${each.');

/** As `substitute`, and also fills in `${each.column}` and `${each.column:-default}`. A cell may name variables. */
export function fillRow(written: string, env: NodeJS.ProcessEnv, row: Row, kind: SettingKind): Substitution {
  const references = [...written.matchAll(CELL_REFERENCE)].filter(([, column]) => column !== undefined);
  const filled: Substitution = { text: '', shown: '', variables: [], unset: [], errors: [] };
  function add(part: Substitution): void {
    filled.text += part.text;
    filled.shown += part.shown;
    for (const list of ['variables', 'unset', 'errors'] as const) filled[list].push(...part[list]);
  }

  let position = 0;
  for (const { 0: reference, 1: column = '', 2: fallback, index } of references) {
    add(substitute(written.slice(position, index), env));
    position = index + reference.length;
    const cell = substitute(Object.hasOwn(row.cells, column) ? (row.cells[column] as string) : '', env);
    if (!row.columns.has(column)) {
      const columns = [...row.columns];
      const hint = didYouMean(column, columns) || ` It has ${columns.join(', ')}.`;
      filled.errors.push(`names the column ${column}, which ${row.file} does not have.${hint}`);
    } else if (cell.text === '' && fallback !== undefined) {
      add(substitute(fallback, env));
    } else {
      const rest = written.slice(position).replace(CELL_REFERENCE, (all, other?: string) => (other ? '0' : all));
      try {
        const text = cellText(cell.text, kind, { before: filled.text, after: substitute(rest, env).text });
        add({ ...cell, text, shown: cell.variables.length > 0 ? cell.shown : text });
      } catch (error) {
        if (!(error instanceof UnfitCell)) throw error;
        filled.errors.push(`cannot take \${each.${column}}: the cell ${error.message}.`);
      }
    }
  }
  add(substitute(written.slice(position), env));
  return filled;
}
