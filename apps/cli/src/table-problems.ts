import type { Inspection } from '#config';
import { errorText } from '#core';
import { readTable, tableFileOf } from '#formats';
import { didYouMean, fault, type Problem } from '#settings';

/** What shows only once the tables are read. */
export async function tableProblems({ routes, lookups, unusedTables }: Inspection): Promise<Problem[]> {
  const used = new Map(
    routes.flatMap(({ tables = [] }) => tables.map(({ name, settings }) => [name, settings] as const)),
  );
  const problems: Problem[] = [];
  for (const [name, settings] of used) {
    const file = tableFileOf(settings);
    await file.refresh();
    if (file.problem) problems.push(fault(['tables', name], file.problem));
    for (const { path, table, column } of lookups) {
      if (table !== name || column === undefined || !file.rows?.lacks(column)) continue;
      const columns = [...file.rows.columns];
      const hint = didYouMean(column, columns) || ` It has ${columns.join(', ')}.`;
      problems.push(fault(path, `names the column ${column}, which the table ${name} does not have.${hint}`));
    }
  }
  for (const [name, settings] of unusedTables) {
    const message = settings && (await readTable(settings).then(() => undefined, errorText));
    if (message) problems.push({ path: ['tables', name], message, warning: true });
  }
  return problems;
}
