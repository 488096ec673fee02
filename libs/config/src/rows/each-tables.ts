import { errorText } from '#core';
import { readTable, tableSettings } from '#formats';
import { valueAt, withPaths, type Problem } from '#settings';
import type { Sources } from '../reading/sources';
import { validPart } from '../reading/validate';
import { WrittenFile, type Reading } from '../reading/written-file';

/** The configuration with a route for each row. A first reading, without rows, tells which tables are needed. */
export async function withRows(sources: Sources, only?: readonly string[]): Promise<WrittenFile> {
  const bare = new WrittenFile(sources, { only });
  if (bare.eachTables.size === 0) return bare;
  const tables: Reading['tables'] = new Map();
  const problems: Problem[] = [];
  for (const name of Object.keys(valueAt(bare.data, ['tables']) ?? {})) {
    const written = bare.eachTables.has(name) && validPart(bare, ['tables', name], tableSettings);
    tables.set(name, { file: '' });
    if (!written) continue;
    const settings = withPaths(written, sources.folder, 'file');
    sources.paths.add(settings.file);
    try {
      tables.set(name, { file: sources.shownPath(settings.file), rows: await readTable(settings) });
    } catch (error) {
      problems.push({ path: ['tables', name], message: errorText(error) });
    }
  }
  const full = new WrittenFile(sources, { tables, only });
  full.problems.push(...problems);
  return full;
}
