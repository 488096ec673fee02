import type { Route } from '#config';
import { UsageError } from '#core';
import { renewTableFile, tableFileOf } from '#formats';
import type { RouteStore } from '#store';

/** Takes in every change that the route's tables have had so far. */
export async function refreshTables({ tables = [] }: Route): Promise<void> {
  await Promise.all(tables.map(({ settings }) => tableFileOf(settings).refresh()));
}

/** Fails with a `UsageError` if the route could not work with its tables. */
export async function loadTables(route: Route): Promise<void> {
  await refreshTables(route);
  for (const { name, settings, columns } of route.tables ?? []) {
    const present = tableFileOf(settings);
    // A file with a renamed column is refused for the sake of the routes that run, and may be right for this one.
    if (present.problem && columns.some((column) => present.rows?.lacks(column)))
      await renewTableFile(settings).refresh();
    const { rows, problem = 'its file keeps changing' } = tableFileOf(settings);
    if (!rows) throw new UsageError(`tables.${name}: ${problem}.`);
    const lacking = columns.find((column) => rows.lacks(column));
    if (lacking)
      throw new UsageError(`route ${route.name} reads the column ${lacking}, which the table ${name} does not have.`);
  }
}

/** Keeps the route's tables current, and a file that cannot be used in its status. Gives what ends that for each. */
export function watchTables({ route, problems }: RouteStore): (() => void)[] {
  return (route.tables ?? []).map(({ name, settings, columns }) => {
    const step = `reading the table ${name}`;
    let isClear = false;
    const tell = (problem: string | undefined) => {
      if (problem) problems.report('splitter', step, `${problem}. Its earlier rows stay in use`);
      else if (!isClear) problems.clear('splitter', step);
      isClear = !problem;
    };
    return tableFileOf(settings).watch({ columns, tell });
  });
}
