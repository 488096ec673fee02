import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { errorText, FatalError } from '#core';

/** Contents, by path within a folder. */
export type Files = Map<string, Buffer>;

/** No output is hidden, so a hidden file is an editor's or the system's. */
export function readFiles(folder: string): Files {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return new Map(
    paths
      .filter((path) => !path.split(sep).some((name) => name.startsWith('.')) && statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path))]),
  );
}

export function replaceFiles(folder: string, files: Files): void {
  try {
    rmSync(folder, { recursive: true, force: true });
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
  } catch (error) {
    throw new FatalError(`${folder} cannot be written: ${errorText(error)}`);
  }
}
