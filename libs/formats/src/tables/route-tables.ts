import { nameTable } from '#expressions';
import type { TableSettings } from './settings';
import { TableFile } from './table-file';

/** A table that a route's expressions read, with the columns that they name. */
export interface RouteTable {
  name: string;
  settings: TableSettings;
  columns: string[];
}

const bySettings = new Map<string, WeakRef<TableFile>>();
/** A table stays in memory for as long as some configuration has its settings. */
const held = new WeakMap<TableSettings, TableFile>();

/** The process's one copy. It is read at its first use. */
export function tableFileOf(settings: TableSettings): TableFile {
  return held.get(settings) ?? hold(settings, bySettings.get(JSON.stringify(settings))?.deref());
}

/** Gives the configuration that has these settings a copy of its own. Earlier ones keep theirs, with its old rows. */
export function renewTableFile(settings: TableSettings): TableFile {
  return hold(settings);
}

function hold(settings: TableSettings, file = new TableFile(settings)): TableFile {
  bySettings.set(JSON.stringify(settings), new WeakRef(file));
  held.set(settings, file);
  return file;
}

/** Call it before a route's expressions are compiled, so that they find its tables. */
export function nameTables({ tables = [] }: { tables?: RouteTable[] }): void {
  for (const { name, settings } of tables) nameTable(name, tableFileOf(settings));
}
