import { isAlias, isMap, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { fault, valueAt, type Problem, type SettingPath } from '#settings';
import { parseSyntax, type Syntax } from './syntax';
import { substitute } from './variables';

const MAX_DEPTH = 64;
/** Counted with aliases expanded. */
const MAX_VALUES = 500_000;

interface Entry {
  offset: number;
  /** What the scalar is if its setting wants the other kind: the text of a number, or the number in a text. */
  otherReading?: string | number | boolean;
  /** The text before variables were filled in, if it had any. */
  template?: string;
}

class TooLarge extends Error {}

function typedReading(text: string): number | boolean | undefined {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^[-+]?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

const keyOf = (path: SettingPath) => JSON.stringify(path);

/** A configuration's text as plain data with variables filled in, and the place in the text of each setting. */
export class WrittenFile {
  /** Undefined if the text is not valid YAML. */
  readonly data: unknown;
  readonly problems: Problem[];
  private readonly syntax: Syntax;
  private readonly entries = new Map<string, Entry>();

  constructor(
    text: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.syntax = parseSyntax(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
    this.problems = this.syntax.problems;
    if (this.problems.length > 0) return;
    try {
      this.data = this.read(this.syntax.root, [], 0, 0) ?? {};
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      this.problems.push(
        fault([], `With its aliases expanded, the file has over ${MAX_VALUES} values or ${MAX_DEPTH} levels.`),
      );
    }
  }

  /** Where a setting is, or else the nearest one around it. */
  position({ path, offset }: Pick<Problem, 'path' | 'offset'>): { line: number; col: number } {
    for (let length = path.length; offset === undefined && length > 0; length--) {
      offset = this.entries.get(keyOf(path.slice(0, length)))?.offset;
    }
    return this.syntax.lines.linePos(offset ?? 0);
  }

  template(path: SettingPath): string | undefined {
    return this.entries.get(keyOf(path))?.template;
  }

  /** Changes a scalar to its other reading, once, if that is `wanted`. */
  reread(path: SettingPath, wanted: (reading: unknown) => boolean): boolean {
    const entry = this.entries.get(keyOf(path));
    if (entry?.otherReading === undefined || !wanted(entry.otherReading)) return false;
    Reflect.set(valueAt(this.data, path.slice(0, -1)) as object, path.at(-1) ?? '', entry.otherReading);
    entry.otherReading = undefined;
    return true;
  }

  private target(node: unknown): unknown {
    return isAlias(node) ? this.syntax.anchored.get(node) : node;
  }

  private read(written: unknown, path: SettingPath, offset: number, depth: number): unknown {
    if (depth > MAX_DEPTH || this.entries.size > MAX_VALUES) throw new TooLarge();
    const node = this.target(written);
    const entry: Entry = { offset };
    this.entries.set(keyOf(path), entry);
    if (isScalar(node)) return this.readScalar(node, path, entry);
    if (isSeq<Node>(node)) {
      return node.items.map((item, index) => this.read(item, [...path, index], item.range?.[0] ?? offset, depth + 1));
    }
    if (!isMap(node)) return null;
    const values = [...this.pairs(node, path, depth, new Set())].map(
      ([key, pair]) => [key, this.read(pair.value, [...path, key], pair.offset, depth + 1)] as const,
    );
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }

  /** A mapping's own settings, and those that it takes from others with `<<`. */
  private pairs(map: YAMLMap, path: SettingPath, depth: number, merged: Set<unknown>) {
    if (depth > MAX_DEPTH) throw new TooLarge();
    const pairs = new Map<string, { value: unknown; offset: number; inherited?: boolean }>();
    for (const { key, value } of map.items) {
      const name = isScalar(key) ? (key.source ?? '') : undefined;
      const offset = (key as Node | null)?.range?.[0] ?? 0;
      const earlier = pairs.get(name ?? '');
      if (!name || name === '__proto__') {
        this.problems.push({
          path,
          offset,
          message: 'has a key that cannot be a name. If this is text, put quotes around it.',
        });
      } else if (name === '<<') {
        const sources = this.target(value);
        for (const source of (isSeq(sources) ? sources.items : [sources]).map((item) => this.target(item))) {
          if (!isMap(source)) this.problems.push({ path, offset, message: 'can merge only settings with <<.' });
          if (!isMap(source) || merged.has(source)) continue;
          for (const [other, pair] of this.pairs(source, path, depth + 1, merged.add(source))) {
            if (!pairs.has(other)) pairs.set(other, { ...pair, inherited: true });
          }
        }
      } else if (earlier && !earlier.inherited) {
        const { line } = this.syntax.lines.linePos(earlier.offset);
        this.problems.push({
          path: [...path, name],
          offset,
          message: `is already set on line ${line}. Remove or rename one.`,
        });
      } else {
        pairs.set(name, { value, offset });
      }
    }
    return pairs;
  }

  private readScalar({ value, source = '' }: Scalar, path: SettingPath, entry: Entry): unknown {
    if (typeof value === 'number' || typeof value === 'boolean') {
      // 007 and 1.10 stay as written unless a number is asked for.
      const exact = typeof value === 'boolean' || String(value) === source;
      entry.otherReading = exact ? source : value;
      return exact ? value : source;
    }
    if (typeof value !== 'string') return value;
    const { text, used, errors } = substitute(value, this.env);
    this.problems.push(...errors.map((message) => fault(path, message)));
    entry.otherReading = typedReading(text);
    if (used) entry.template = value;
    // Only `${NAME:-}` may leave a setting unset: an empty `${TOKEN}` must not turn a guard off.
    return text === '' && value.includes(':-}') ? undefined : text;
  }
}
