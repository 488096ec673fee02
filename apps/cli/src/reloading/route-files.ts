import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import type { Destination, Route } from '#config';
import { isFile } from '#settings';

type Kind = 'module' | 'schema' | 'copybook' | 'key';

/** The settings that name local files, wherever in a route they are. Resolving has made their paths absolute. */
const KINDS = new Map<string, Kind>([
  ['map', 'module'],
  ['schema', 'schema'],
  ['copybooks', 'copybook'],
  ...['privateKey', 'ca', 'cert', 'key', 'signedBy', 'to', 'signWith'].map((name) => [name, 'key'] as const),
]);

/** How a file names others by a relative path. */
const REFERENCES: Partial<Record<Kind, RegExp>> = {
  module: /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"]+)['"]/g,
  schema: /"\$ref"\s*:\s*"([^"#:]+)["#]/g,
};
const REQUIRE_ENDINGS = ['', '.js', '.json', '/index.js'];

export interface UsedFile {
  path: string;
  kind: Kind;
  digest: string;
}

export function digestOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Empty for what cannot be read. Whatever needs the file reports that. */
export function contentOf(path: string): Buffer {
  try {
    return isFile(path) ? readFileSync(path) : Buffer.alloc(0);
  } catch {
    return Buffer.alloc(0);
  }
}

function* namedFiles(settings: unknown, kind?: Kind): Iterable<[string, Kind]> {
  if (typeof settings === 'string' && kind && isAbsolute(settings)) yield [settings, kind];
  if (typeof settings !== 'object' || settings === null) return;
  for (const [name, value] of Object.entries(settings))
    yield* namedFiles(value, Array.isArray(settings) ? kind : KINDS.get(name));
}

/** Finds the files that routes use. Each is read once, however many routes share it. */
export class RouteFiles {
  private readonly read = new Map<string, UsedFile & { references: string[] }>();

  /** Those of all the routes that it was asked about. */
  get all(): UsedFile[] {
    return [...this.read.values()];
  }

  of(settings: Route | Pick<Destination, 'map'>): UsedFile[] {
    const named = new Map(namedFiles(settings));
    const files: UsedFile[] = [];
    // The loop also visits what it adds.
    for (const [path, kind] of named) {
      const file = this.file(path, kind);
      files.push(file);
      for (const reference of file.references) if (!named.has(reference)) named.set(reference, kind);
    }
    return files;
  }

  private file(path: string, kind: Kind) {
    let file = this.read.get(path);
    if (file) return file;
    const [content, pattern] = [contentOf(path), REFERENCES[kind]];
    const references = [...(pattern ? content.toString().matchAll(pattern) : [])].map(([, name = '']) => {
      const candidates = REQUIRE_ENDINGS.map((ending) => resolve(dirname(path), name + ending));
      return candidates.find(isFile) ?? (candidates[0] as string);
    });
    this.read.set(path, (file = { path, kind, digest: digestOf(content), references }));
    return file;
  }
}
