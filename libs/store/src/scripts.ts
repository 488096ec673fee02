import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Script } from './connection/connection';

const FOLDER = join(dirname(require.resolve('#package')), 'libs', 'store', 'lua');
const INCLUDE = /^-- @include (\S+)$/gm;

const scripts = new Map<string, Script>();

/** Adds to `parts` the files that `text` includes, each once and after its own includes. */
function gather(text: string, parts: Map<string, string>): void {
  for (const [, name = ''] of text.matchAll(INCLUDE)) {
    if (parts.has(name)) continue;
    const included = readFileSync(join(FOLDER, 'include', `${name}.lua`), 'utf8');
    gather(included, parts);
    parts.set(name, included);
  }
}

/** `lua/<name>.lua`, after the prelude and its includes. */
export function scriptNamed(name: string): Script {
  let script = scripts.get(name);
  if (!script) {
    const body = readFileSync(join(FOLDER, `${name}.lua`), 'utf8');
    const parts = new Map<string, string>();
    gather(`-- @include prelude\n${body}`, parts);
    const source = `${[...parts.values()].join('\n')}\nreturn conclude((function()\n${body}\nend)())`;
    scripts.set(name, (script = { name, source, sha: hash('sha1', source) }));
  }
  return script;
}

/** Lua has one kind of table, so an empty list comes back as an empty object. */
export function listOf<T>(value: T[] | object | undefined): T[] {
  return Array.isArray(value) ? (value as T[]) : [];
}
