import { counted, isFields } from '#core';
import { compileCheck, compileExpression, type Lookup } from '#expressions';
import type { RouteTable, TableSettings } from '#formats';
import { didYouMean, fault, type Problem, type SettingPath } from '#settings';
import type { Route } from '../config';
import { kindOfSetting } from './setting-kind';

export interface PlacedLookup extends Lookup {
  path: SettingPath;
}

/** Each `$table` in the written settings of a valid route, or of the part of one at `path`. */
export function lookupsIn(written: unknown, path: SettingPath): PlacedLookup[] {
  if (Array.isArray(written)) return written.flatMap((entry, index) => lookupsIn(entry, [...path, index]));
  if (isFields(written)) return Object.entries(written).flatMap(([key, value]) => lookupsIn(value, [...path, key]));
  if (typeof written !== 'string' || !written.includes('$table') || kindOfSetting(path.slice(2)) !== 'expression')
    return [];
  const compile = path[2] === 'read' && path[3] === 'verify' ? compileCheck : compileExpression;
  return compile(written).lookups.map((lookup) => ({ ...lookup, path }));
}

/** A table whose own settings are wrong has none here. */
export type Tables = Map<string, TableSettings | undefined>;

export function* lookupProblems(lookups: PlacedLookup[], tables: Tables): Iterable<Problem> {
  for (const { path, table, keyCount } of lookups) {
    const settings = tables.get(table);
    if (!tables.has(table))
      yield fault(path, `names the table ${table}, which is not under tables.${didYouMean(table, [...tables.keys()])}`);
    else if (settings && !settings.key) yield fault(path, `reads the table ${table}, which needs a key for that.`);
    else if (settings?.key && settings.key.length !== keyCount)
      yield fault(
        path,
        `gives ${counted(keyCount, 'key')} for the table ${table}, whose key is ${settings.key.join(', ')}.`,
      );
  }
}

export function withTables(route: Route, lookups: Lookup[], tables: Tables): Route {
  const used = [...tables].flatMap(([name, settings]): RouteTable[] => {
    const own = lookups.filter(({ table }) => table === name);
    const columns = [...new Set(own.flatMap(({ column }) => column ?? []))];
    return settings && own.length > 0 ? [{ name, settings, columns }] : [];
  });
  return used.length > 0 ? { ...route, tables: used } : route;
}
