import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isAlias, isMap, isScalar, isSeq, type Alias, type Node, type YAMLMap } from 'yaml';
import { errorText } from '#core';
import { isFile, type Problem, type SettingPath } from '#settings';
import { filesMatching, isPattern } from './included-files';
import { parseSyntax, type Syntax } from './syntax';
import { readText } from './text-file';
import { substitute } from './variables';

export const MAX_DEPTH = 64;
/** Each file may add entries to these. */
const BY_NAME = ['routes', 'tables', 'notify'];

export class TooLarge extends Error {}

export interface Pair {
  value: unknown;
  offset: number;
  inherited?: boolean;
  /** The same section in later files. */
  more?: unknown[];
}

export interface Position {
  file: string;
  line: number;
  col: number;
}

/** The YAML of a configuration and of the files that it includes. Offsets run on from one file to the next. */
export class Sources {
  readonly problems: Problem[] = [];
  /** Absolute: the files, and the patterns that found them. */
  readonly paths = new Set<string>();
  /** The top-level settings of all files. Undefined if a file cannot be read. */
  readonly top?: Map<string, Pair>;
  readonly root: Node | null;
  readonly folder: string;
  private readonly files: { file: string; start: number; syntax: Syntax }[] = [];
  private readonly anchored = new Map<Alias, Node>();
  private end = 0;

  constructor(
    text: string,
    readonly file: string,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.folder = dirname(resolve(file));
    this.root = this.add(text, resolve(file));
    if (this.problems.length > 0) return;
    const included = this.patterns().flatMap((pattern) => this.include(pattern));
    if (this.problems.some(({ warning }) => !warning)) return;
    try {
      this.top = this.merged([this.root, ...included]);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      this.problems.push({ path: [], message: `The file merges settings over more than ${MAX_DEPTH} levels.` });
    }
  }

  /** A path as the user would write it from where the configuration was named. */
  shownPath(path: string): string {
    if (path === resolve(this.file)) return this.file;
    return isAbsolute(this.file) ? path : join(dirname(this.file), relative(this.folder, path));
  }

  position(offset: number): Position {
    const { file, start, syntax } = this.files.findLast((one) => one.start <= offset) as (typeof this.files)[0];
    return { file, ...syntax.lines.linePos(offset - start) };
  }

  /** Says that the setting at `offset` is also at `earlier`. */
  repeated(path: SettingPath, offset: number, earlier: number): Problem {
    const { file, line } = this.position(earlier);
    const elsewhere = file === this.position(offset).file ? '' : ` of ${file}`;
    return { path, offset, message: `is already set on line ${line}${elsewhere}. Remove or rename one.` };
  }

  target(node: unknown): unknown {
    return isAlias(node) ? this.anchored.get(node) : node;
  }

  /** A mapping's own settings, and those that it takes from others with `<<`. */
  pairs(map: YAMLMap, path: SettingPath, problems: Problem[], depth = 0, merged = new Set<unknown>()) {
    if (depth > MAX_DEPTH) throw new TooLarge();
    const pairs = new Map<string, Pair>();
    for (const { key, value } of map.items) {
      const name = isScalar(key) ? (key.source ?? '') : undefined;
      const offset = (key as Node | null)?.range?.[0] ?? 0;
      const earlier = pairs.get(name ?? '');
      if (!name || name === '__proto__') {
        problems.push({
          path,
          offset,
          message: 'has a key that cannot be a name. If this is text, put quotes around it.',
        });
      } else if (name === '<<') {
        const sources = this.target(value);
        for (const source of (isSeq(sources) ? sources.items : [sources]).map((item) => this.target(item))) {
          if (!isMap(source)) problems.push({ path, offset, message: 'can merge only settings with <<.' });
          if (!isMap(source) || merged.has(source)) continue;
          for (const [other, pair] of this.pairs(source, path, problems, depth + 1, merged.add(source))) {
            if (!pairs.has(other)) pairs.set(other, { ...pair, inherited: true });
          }
        }
      } else if (earlier && !earlier.inherited) {
        problems.push(this.repeated([...path, name], offset, earlier.offset));
      } else {
        pairs.set(name, { value, offset });
      }
    }
    return pairs;
  }

  private add(text: string, path: string): Node | null {
    const plain = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    const syntax = parseSyntax(plain, this.end, this.files[0]?.syntax.anchors);
    this.files.push({ file: this.shownPath(path), start: this.end, syntax });
    this.end += plain.length + 1;
    this.paths.add(path);
    this.problems.push(...syntax.problems);
    for (const [alias, node] of syntax.anchored) this.anchored.set(alias, node);
    return syntax.root;
  }

  /** The schema reports an `include` that is not text. */
  private patterns(): { pattern: string; offset: number }[] {
    const listed = isMap(this.root) ? this.target(this.root.get('include', true)) : undefined;
    return (isSeq(listed) ? listed.items : [listed]).flatMap((item) => {
      const node = this.target(item);
      if (!isScalar(node) || typeof node.value !== 'string') return [];
      const { text, unset, errors } = substitute(node.value, this.env);
      return text && unset.length + errors.length === 0 ? { pattern: text, offset: node.range?.[0] ?? 0 } : [];
    });
  }

  private include({ pattern, offset }: { pattern: string; offset: number }): (Node | null)[] {
    const report = (message: string, warning?: true) =>
      this.problems.push({ path: ['include'], offset, message, warning });
    try {
      const absolute = resolve(this.folder, pattern);
      const found = isFile(absolute) ? [absolute] : filesMatching(pattern, this.folder);
      if (isPattern(pattern)) this.paths.add(absolute);
      if (found.length === 0 && isPattern(pattern)) report(`has ${pattern}, which matches no file.`, true);
      else if (found.length === 0)
        report(`names ${pattern}, which is no file. Write a pattern such as routes/*.yaml for a folder.`);
      return found.filter((path) => !this.paths.has(path)).map((path) => this.add(readText(path), path));
    } catch (error) {
      report(errorText(error));
      return [];
    }
  }

  private merged(roots: (Node | null)[]): Map<string, Pair> {
    const top = new Map<string, Pair>();
    for (const root of roots) {
      if (!isMap(root)) {
        const offset = root?.range?.[0];
        if (root && root !== this.root && !(isScalar(root) && root.value === null))
          this.problems.push({ path: [], offset, message: 'must be settings, such as routes: ...' });
        continue;
      }
      for (const [name, pair] of this.pairs(root, [], this.problems)) {
        const earlier = top.get(name);
        if (name.startsWith('x-')) continue;
        if (name === 'include' && root !== this.root)
          this.problems.push({ path: [name], offset: pair.offset, message: `can be set only in ${this.file}.` });
        else if (!earlier) top.set(name, pair);
        else if (BY_NAME.includes(name)) (earlier.more ??= []).push(pair.value);
        else this.problems.push(this.repeated([name], pair.offset, earlier.offset));
      }
    }
    return top;
  }
}
