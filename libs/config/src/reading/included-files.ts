import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { globOf } from '#connectors';
import { errorCode } from '#core';
import { isFile } from '#settings';

export const isPattern = (path: string) => /[*?[{]/.test(path);

/** Hidden ones are left out, and with them the folders in which a ConfigMap keeps its versions. */
function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return [];
    throw error;
  }
}

function matching(path: string, [step, ...rest]: string[]): string[] {
  if (step === undefined) return isFile(path) ? [path] : [];
  if (!isPattern(step)) return matching(join(path, step), rest);
  const entries = entriesOf(path);
  if (step !== '**') {
    const glob = globOf(step);
    return entries.flatMap(({ name }) => (glob.test(name) ? matching(join(path, name), rest) : []));
  }
  const below = entries.flatMap((entry) =>
    entry.isDirectory() ? matching(join(path, entry.name), [step, ...rest]) : [],
  );
  return [...matching(path, rest.length > 0 ? rest : ['*']), ...below];
}

/** The files that a pattern of `include` finds, in the order of their paths. A relative one starts at `folder`. */
export function filesMatching(pattern: string, folder: string): string[] {
  return matching(pattern.startsWith('/') ? '/' : folder, pattern.split('/')).sort();
}
