import { isMap, isScalar, isSeq, type Node, type Scalar } from 'yaml';
import type { TableRows } from '#formats';
import { didYouMean, fault, valueAt, type Problem, type SettingPath } from '#settings';
import { fillRow, namesCell, type Row } from '../rows/fill-row';
import { kindOfSetting } from '../rows/setting-kind';
import { MAX_DEPTH, TooLarge, type Pair, type Sources } from './sources';
import { substitute, type Substitution } from './variables';

/** Counted with aliases expanded. Each route that is made from a row may have `VALUES_PER_ROW` more. */
const MAX_VALUES = 500_000;
const VALUES_PER_ROW = 1000;
const MAX_ROWS = 10_000;

/** Tried in turn in place of a value whose variable is not set, in a route that will not run. */
const STAND_INS = ['https://unset.invalid', `SHA256:${'0'.repeat(43)}`, '1s', '1/s', 1, false];

interface Entry {
  offset: number;
  /** What the scalar is if its setting wants the other kind: the text of a number, or the number in a text. */
  otherReading?: string | number | boolean;
  /** Set where variables or cells were filled in. */
  filled?: Filled;
  standIns?: unknown[];
}

export interface Filled {
  /** Such as `${HOST} and ${each.id}`. The text around them may be a secret. */
  origin: string;
  /** The value, with variables by their names. */
  shown: string;
  hasVariables: boolean;
}

export interface Reading {
  /** The tables that `each` names. One that cannot be read has no rows here, and a problem of its own. */
  tables?: Map<string, { file: string; rows?: TableRows }>;
  /** The routes that will be used. Unset: all. */
  only?: readonly string[];
}

function typedReading(text: string): number | boolean | undefined {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^[-+]?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

const keyOf = (path: SettingPath) => JSON.stringify(path);

/** A configuration as plain data, with variables filled in and a route for each row, and the place of each setting. */
export class WrittenFile {
  /** Undefined if the text is not valid YAML. */
  readonly data: unknown;
  readonly problems: Problem[];
  /** By the name of the route that was made from it. */
  readonly rows = new Map<unknown, Row>();
  /** The tables that `each` names. */
  readonly eachTables = new Set<string>();
  /** The routes outside `only` that lack a variable. Their settings are not fit for use. */
  readonly incomplete = new Set<unknown>();
  private readonly entries = new Map<string, Entry>();

  constructor(
    readonly sources: Sources,
    private readonly reading: Reading = {},
  ) {
    this.problems = [...sources.problems];
    const { root, top } = sources;
    if (!top) return;
    try {
      this.data = isMap(root) ? this.readPairs(top, [], 0) : (this.read(root, [], 0, 0) ?? {});
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      this.problems.push(
        fault([], `With its aliases expanded, the file has over ${MAX_VALUES} values or ${MAX_DEPTH} levels.`),
      );
    }
  }

  /** Where a setting is, or else the nearest one around it. */
  offsetOf({ path, offset }: Pick<Problem, 'path' | 'offset'>): number {
    for (let length = path.length; offset === undefined && length > 0; length--) {
      offset = this.entries.get(keyOf(path.slice(0, length)))?.offset;
    }
    return offset ?? 0;
  }

  filled(path: SettingPath): Filled | undefined {
    return this.entries.get(keyOf(path))?.filled;
  }

  /** Changes a scalar to its other reading, once, if that is `wanted`. A stand-in gives way to the next. */
  reread(path: SettingPath, wanted: (reading: unknown) => boolean): boolean {
    const entry = this.entries.get(keyOf(path));
    if (!entry) return false;
    const reading = entry.standIns ? entry.standIns.shift() : entry.otherReading;
    if (reading === undefined || !(entry.standIns ?? wanted(reading))) return false;
    Reflect.set(valueAt(this.data, path.slice(0, -1)) as object, path.at(-1) ?? '', reading);
    entry.otherReading = undefined;
    return true;
  }

  private read(written: unknown, path: SettingPath, offset: number, depth: number, more: unknown[] = []): unknown {
    if (depth > MAX_DEPTH || this.entries.size > MAX_VALUES + VALUES_PER_ROW * this.rows.size) throw new TooLarge();
    const nodes = [written, ...more].map((one) => this.sources.target(one));
    const isEmpty = (one: unknown) => isScalar(one) && one.value === null;
    const node = nodes.find((one) => !isMap(one) && !isEmpty(one)) ?? nodes.find(isMap) ?? nodes[0];
    const entry: Entry = { offset };
    this.entries.set(keyOf(path), entry);
    if (isScalar(node)) return this.readScalar(node, path, entry);
    if (isSeq<Node>(node)) {
      return node.items.map((item, index) => this.read(item, [...path, index], item.range?.[0] ?? offset, depth + 1));
    }
    if (!isMap(node)) return null;
    const pairs = nodes.filter(isMap).flatMap((map) => [...this.sources.pairs(map, path, this.problems, depth)]);
    return this.readPairs(pairs, path, depth);
  }

  private readPairs(pairs: Iterable<[string, Pair]>, path: SettingPath, depth: number): object {
    const values: [string, unknown][] = [];
    const taken = new Map<string, number>();
    const areRoutes = path.length === 1 && path[0] === 'routes';
    for (const [written, pair] of pairs) {
      for (const row of areRoutes ? this.rowsOf(written, pair) : [this.rowAt(path)]) {
        const key = row && namesCell(written) ? this.nameFrom(row, written, path, pair.offset) : written;
        if (key === undefined) continue;
        const earlier = taken.get(key);
        if (earlier !== undefined) {
          this.problems.push(this.repeated([...path, key], pair.offset, earlier, areRoutes ? row : undefined));
          continue;
        }
        taken.set(key, pair.offset);
        if (areRoutes && row) this.rows.set(key, row);
        values.push([key, this.read(pair.value, [...path, key], pair.offset, depth + 1, pair.more)]);
      }
    }
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }

  private repeated(path: SettingPath, offset: number, earlier: number, row?: Row): Problem {
    const rival = this.rowAt(path);
    if (!row || !rival || offset !== earlier) return { ...this.sources.repeated(path, offset, earlier), row };
    return { path, offset, row, message: `is also the name that row ${rival.number} gives. Each row needs its own.` };
  }

  rowAt(path: SettingPath): Row | undefined {
    return path[0] === 'routes' ? this.rows.get(path[1]) : undefined;
  }

  /** The rows that each give a route. A route without `each` is made once, from none. */
  private rowsOf(template: string, { value, offset }: Pair): (Row | undefined)[] {
    const route = this.sources.target(value);
    const each = isMap(route) ? this.sources.pairs(route, [], []).get('each') : undefined;
    const refuse = (message: string, at = offset) => (
      this.problems.push({ path: ['routes', template], offset: at, message }),
      []
    );
    if (!each)
      return namesCell(template) ? refuse('has ${each...} in its name, so it needs "each: TABLE".') : [undefined];
    const node = this.sources.target(each.value);
    if (!isScalar(node) || typeof node.value !== 'string')
      return refuse("needs a table's name after each.", each.offset);
    const name = substitute(node.value, this.sources.env).text;
    this.eachTables.add(name);
    if (!namesCell(template)) return refuse(`needs a column in its name, as in ${template}-\${each.id}.`);
    const { tables } = this.reading;
    const table = tables?.get(name);
    if (!table) {
      const hint = didYouMean(name, [...(tables?.keys() ?? [])]);
      return refuse(`has each: ${name}, which is not under tables.${hint}`, each.offset);
    }
    if (!table.rows) return [];
    const { rows } = table;
    const { numbers, columns } = rows;
    if (this.rows.size + rows.count > MAX_ROWS)
      return refuse(`would make more than the limit of ${MAX_ROWS} routes from rows.`);
    return numbers.map((number, at) => ({ cells: rows.at(at), columns, file: table.file, number, template }));
  }

  private nameFrom(row: Row, written: string, path: SettingPath, offset: number): string | undefined {
    const { text, variables, errors } = fillRow(written, this.sources.env, row, 'text');
    if (variables.length > 0)
      errors.push(`cannot have the variable ${variables[0]} in its name, since names are shown.`);
    else if (errors.length === 0 && (text === '' || text === '__proto__')) errors.push('has no usable name.');
    this.problems.push(...errors.map((message) => ({ path: [...path, written], offset, row, message })));
    return errors.length > 0 ? undefined : text;
  }

  private readScalar({ value, source = '' }: Scalar, path: SettingPath, entry: Entry): unknown {
    if (typeof value === 'number' || typeof value === 'boolean') {
      // 007 and 1.10 stay as written unless a number is asked for.
      const exact = typeof value === 'boolean' || String(value) === source;
      entry.otherReading = exact ? source : value;
      return exact ? value : source;
    }
    if (typeof value !== 'string') return value;
    const { env } = this.sources;
    const row = namesCell(value) ? this.rowAt(path) : undefined;
    const found = row ? fillRow(value, env, row, kindOfSetting(path.slice(2))) : substitute(value, env);
    const { text, shown, variables } = found;
    this.report(found, path, entry);
    entry.otherReading = typedReading(text);
    if (row || variables.length > 0) {
      const cells = row ? (value.match(/(?<=\$\{)each\.[^}]+?(?=:-|\})/g) ?? []) : [];
      const origin = [...cells, ...variables].map((name) => `\${${name}}`).join(' and ');
      entry.filled = { origin, shown, hasVariables: variables.length > 0 };
    }
    // Only `${NAME:-}` may leave a setting unset: an empty `${TOKEN}` must not turn a guard off.
    return text === '' && value.includes(':-}') ? undefined : text;
  }

  private report({ errors, unset }: Substitution, path: SettingPath, entry: Entry): void {
    this.problems.push(...errors.map((message) => fault(path, message)));
    if (unset.length > 0 && path[0] === 'routes' && this.reading.only?.includes(path[1] as string) === false) {
      this.incomplete.add(path[1]);
      entry.standIns = [...STAND_INS];
      return;
    }
    for (const name of unset)
      this.problems.push(
        fault(path, `needs the variable ${name}, which is not set. Set it, or write \${${name}:-default}.`),
      );
  }
}
