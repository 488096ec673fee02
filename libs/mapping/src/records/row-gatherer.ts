import type { ReadConfig } from '#config';
import { isFields, MiB, stringifyJson, type Eventually, type Item, type Value } from '#core';
import { compileExpression } from '#expressions';
import { overLimit, type Piece } from '#formats';
import { shown } from '../key-text';
import { compileTypes } from '../types/convert';
import { areSame } from './groups';
import { atLine, type Found, type OpenStage, type Stage } from './stage';
import { unreadableRow } from './unreadable-row';

/** What a smaller row counts as toward the limit, since it costs memory however small it is. */
const LEAST_ROW_BYTES = 64;
/** For a format without `maxItemBytes`. */
const MAX_GROUP_BYTES = 20 * MiB;

/** Nothing for a row whose key cannot be found. */
type KeyOf = (item: Item) => Eventually<Value | undefined>;

/** The rows since the last sure end of a group. */
interface Gathered {
  rows: Value[];
  sizeBytes: number;
  header: Value | undefined;
  line: number | undefined;
  /** Of the latest row, if that has one. */
  key?: Value;
  decimalComma?: string;
}

/**
 * Passes on each group as one record, whose value is the list of its rows as they were read. A row without a key may
 * belong to the group on either side, so those share a record with it, which fails when it is made into items.
 */
export function rowGatherer(read: ReadConfig, group: string | undefined): OpenStage | undefined {
  if (group === undefined) return undefined;
  const keyOf = keyFinder(read, group);
  return () => new RowGatherer(read, keyOf);
}

function keyFinder({ types, format }: ReadConfig, group: string): KeyOf {
  const { find, fields } = compileExpression(group);
  const convert = types && compileTypes(types, { format });
  // An invalid value in any other field leaves no doubt about the key.
  const keyFields = (row: Value): Value =>
    fields && isFields(row) ? Object.fromEntries(Object.entries(row).filter(([name]) => fields.includes(name))) : row;
  return ({ value, header }) => {
    try {
      const root = convert ? convert(keyFields(value)) : value;
      const key = find(root, { root, file: { header } });
      return key instanceof Promise ? key.catch(() => undefined) : key;
    } catch {
      return undefined;
    }
  };
}

class RowGatherer implements Stage {
  private open: Gathered | undefined;
  private header: Value | undefined;
  private readonly ready: Found[] = [];
  private readonly maxBytes: number;

  constructor(
    private readonly read: ReadConfig,
    private readonly keyOf: KeyOf,
  ) {
    this.maxBytes = (read.maxItemBytes as number | undefined) ?? MAX_GROUP_BYTES;
  }

  async pass(passing: Found[], ends: Piece['ends']): Promise<Found[]> {
    for (const found of passing) {
      if (found.kind === 'item') {
        const key = this.keyOf(found.item);
        this.add(found.item, key instanceof Promise ? await key : key);
      } else if (found.kind === 'fault') {
        const value = unreadableRow(this.read, found.error, found.content);
        this.add({ value, header: found.header ?? this.header }, undefined);
      } else if (found.kind === 'header') {
        this.close();
        this.header = found.value;
      } else this.ready.push(found);
    }
    if (ends) this.close();
    return this.ready.splice(0);
  }

  private add({ value, json, header, line, decimalComma }: Item, key: Value | undefined): void {
    const latest = this.open;
    const keyChanges = latest?.key !== undefined && key !== undefined && !areSame(latest.key, key);
    const headerChanges = latest?.header !== undefined && !areSame(latest.header, header);
    if (keyChanges || headerChanges) this.close();
    const open = (this.open ??= { rows: [], sizeBytes: 0, header, line });
    open.header = this.header = header;
    open.key = key;
    open.decimalComma ??= decimalComma;
    open.sizeBytes += Math.max(Buffer.byteLength(json ?? stringifyJson(value)), LEAST_ROW_BYTES);
    if (open.sizeBytes > this.maxBytes) open.rows = [];
    else open.rows.push(value);
  }

  private close(): void {
    if (!this.open) return;
    const { rows, header, line, key, decimalComma } = this.open;
    this.open = undefined;
    if (rows.length > 0)
      return void this.ready.push({ kind: 'item', item: { value: rows, header, line, decimalComma } });
    const error = atLine(line, `the group ${key === undefined ? '' : `of ${shown(key)} `}${overLimit(this.maxBytes)}`);
    this.ready.push({ kind: 'fault', error, content: Buffer.alloc(0), header });
  }
}
