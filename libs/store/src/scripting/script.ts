import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Script } from '../connection/connection';

const INCLUDE = /^-- @include (\S+)$/gm;
const COMMENT_LINE = /^ *--.*\n/gm;
const LOCAL_FUNCTION = /^local function (\w+)\(.*\)\n(?: .*\n|\n)*end\n/gm;
const WORD = /\w+/g;

/** Adds a file to `parts` after the files that it includes, each once. */
function gather(file: string, parts: Map<string, string>): void {
  if (parts.has(file)) return;
  const text = readFileSync(file, 'utf8');
  for (const [, included = ''] of text.matchAll(INCLUDE)) gather(join(dirname(file), included), parts);
  parts.set(file, text);
}

/** Lua makes every function of a script anew on each call, so those of its includes that nothing names are left out. */
export function withoutUnused(source: string): string {
  const code = source.replace(COMMENT_LINE, '');
  const unreached = new Map<string, string>();
  const outside = code.replace(LOCAL_FUNCTION, (own, name: string) => {
    unreached.set(name, (unreached.get(name) ?? '') + own);
    return '';
  });
  const reach = (text: string) => {
    for (const word of text.match(WORD) ?? []) {
      const own = unreached.get(word);
      if (own !== undefined && unreached.delete(word)) reach(own);
    }
  };
  reach(outside);
  return code.replace(LOCAL_FUNCTION, (own, name: string) => (unreached.has(name) ? '' : own));
}

/** `<folder>/<name>.lua`, after the prelude and its includes. The comment at its head explains its input and output. */
export class LuaScript<Input extends object, Output> implements Script {
  /** Only carries the types. */
  declare readonly signature?: (input: Input) => Output;
  private loaded?: { source: string; sha: string };

  constructor(
    private readonly folder: string,
    readonly name: string,
  ) {}

  get source(): string {
    return this.load().source;
  }

  get sha(): string {
    return this.load().sha;
  }

  private load(): { source: string; sha: string } {
    if (this.loaded) return this.loaded;
    const parts = new Map<string, string>();
    gather(join(__dirname, 'prelude.lua'), parts);
    gather(join(this.folder, `${this.name}.lua`), parts);
    const texts = [...parts.values()];
    const body = texts.pop() as string;
    const source = withoutUnused(`${texts.join('\n')}\nreturn conclude((function()\n${body}\nend)())`);
    return (this.loaded = { source, sha: hash('sha1', source) });
  }
}

/** Lua has one kind of table, so an empty list comes back as an empty object. */
export type LuaList<T> = T[] | Record<string, never>;

/** The output of a script that has nothing to tell. */
export type Nothing = Record<string, never>;

export function listOf<T>(value: LuaList<T> | undefined): T[] {
  return Array.isArray(value) ? value : [];
}
