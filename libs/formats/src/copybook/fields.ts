// A record of a copybook as the fields of a fixed-width layout.
import { ItemError, UsageError } from '#core';
import { didYouMean } from '#settings';
import { placed, totalWidth, type Charset } from '../fixed/layout';
import { markBytes } from '../fixed/record-reader';
import type { Field } from '../fixed/settings';
import { initialOf } from './initial-value';
import { allOf, itemsNamed, lineageOf, type DataItem } from './items';
import { CopybookError } from './source';

/** How a record is used. */
export interface Purpose {
  side: 'read' | 'write';
  /** A header or trailer, for which there is no item. */
  isFrame: boolean;
  charset: Charset;
}

/** `copied` is the entry of the layout that stands for the record. */
export function fieldsOf(record: DataItem, copied: Field, purpose: Purpose): Field[] {
  return new Converter(record, copied, purpose).fields();
}

class Converter {
  /** What `where` or `values` says of an item. */
  private readonly given: Map<DataItem, string>;
  /** The items that the settings name, with the groups around them. An alternative among them is the only one. */
  private readonly chosen: Set<DataItem>;

  constructor(
    private readonly record: DataItem,
    private readonly copied: Field,
    private readonly purpose: Purpose,
  ) {
    const { where, values, use = [] } = copied;
    const all = allOf(record);
    const given = Object.entries(where ?? values ?? {});
    this.given = new Map(given.map(([name, text]) => [find(all, name, where ? 'where' : 'values'), text]));
    const used = use.map((name) => find(all, name, 'use'));
    const isAlternative = (item: DataItem) => item.parent?.members.some((one) => one.length > 1 && one.includes(item));
    const idle = used.find((item) => !lineageOf(item).some(isAlternative));
    if (idle) throw new UsageError(`"use" names ${idle.entry.name}, which neither redefines nor is redefined`);
    this.chosen = new Set([...this.given.keys(), ...used].flatMap(lineageOf));
    for (const item of this.given.keys()) {
      const before = all.slice(0, all.indexOf(item));
      const { name, occurs } = item.entry;
      if (!item.storage && !(values && occurs)) throw new UsageError(`${name} is a group; name a field in it`);
      if (!where) continue;
      if (lineageOf(item).some(({ entry }) => entry.occurs) || before.some((earlier) => this.isVariable(earlier))) {
        throw new UsageError(`"where" names ${name}, which does not have one place in every record`);
      }
    }
  }

  fields(): Field[] {
    const { storage, entry } = this.record;
    const names = new Set<string>();
    return storage || entry.occurs ? this.convert(this.record, [], names) : this.members(this.record, [], names);
  }

  private isVariable({ counter }: DataItem): boolean {
    return counter !== undefined && this.copied.variable !== false;
  }

  /** `path` leads to the group from the item, or from an entry of a list. `names` are taken within its object. */
  private members(group: DataItem, path: string[], names: Set<string>): Field[] {
    return group.members.flatMap((shared): Field[] => {
      const alternatives = shared.map((item) => this.convert(item, path, names));
      if (shared.length === 1) return alternatives.flat();
      const [chosen, another] = shared.filter((item) => this.chosen.has(item));
      if (another) throw new UsageError(`${nameOf(chosen)} and ${nameOf(another)} share their bytes; name only one`);
      if (!chosen && !(this.purpose.isFrame && this.purpose.side === 'write')) {
        const either = alternatives.map((fields) => (this.purpose.side === 'read' ? (fields[0] as Field) : { fields }));
        return [{ either }];
      }
      const counter = shared.flatMap((item) => (item === chosen ? [] : allOf(item))).find(({ alias }) => alias);
      if (chosen && counter)
        throw new UsageError(`${nameOf(counter)} is a count, so ${nameOf(chosen)} cannot replace it`);
      const fields = alternatives[chosen ? shared.indexOf(chosen) : 0] as Field[];
      const width = Math.max(...alternatives.map(totalWidth)) - totalWidth(fields);
      return width > 0 ? [...fields, { width }] : fields;
    });
  }

  /** One field for reading. For writing, a group that does not repeat is taken apart. */
  private convert(item: DataItem, path: string[], names: Set<string>): Field[] {
    const { entry, storage, counter } = item;
    const { side, isFrame } = this.purpose;
    // A table without a name still needs one for the fields in it.
    const isNeeded = entry.occurs && allOf(item).some((member) => member.entry.name);
    const name = unique(entry.name ?? (isNeeded ? 'FILLER' : undefined), names);
    const ownPath = name === undefined ? undefined : [...path, name];
    if (!entry.occurs) {
      if (storage) return [side === 'read' ? this.readField(item, name) : this.writeField(item, ownPath)];
      const fields = this.members(item, ownPath ?? path, name === undefined ? names : new Set());
      return side === 'read' ? [{ name, fields }] : fields;
    }
    if (counter && (!name || (isFrame && side === 'write'))) {
      throw new CopybookError(
        entry.line,
        'DEPENDING ON is not supported on a FILLER, or in a header or trailer that is written',
      );
    }
    const fields = !storage
      ? this.members(item, [], new Set())
      : [side === 'read' ? storage : this.writeField(item, name === undefined ? undefined : [])];
    const table = {
      repeat: entry.occurs.most,
      fields,
      ...(storage && { bare: true }),
      ...(counter && { count: counter.alias, variable: this.isVariable(item) }),
    };
    const each = this.given.get(item);
    if (side === 'read') return [{ name, ...table }];
    return [{ ...(each ? { each } : !isFrame && { path: ownPath }), ...table }];
  }

  private readField(item: DataItem, name: string | undefined): Field {
    const field = { name, ...item.storage, alias: item.alias, equals: this.given.get(item) };
    try {
      for (const place of placed([field])) markBytes(place, this.purpose.charset, `record, ${name}`);
    } catch (error) {
      throw error instanceof ItemError ? new UsageError(`"where" of ${name}: ${error.message}`) : error;
    }
    return field;
  }

  private writeField(item: DataItem, path: string[] | undefined): Field {
    const { entry, storage = {}, alias } = item;
    const value = entry.occurs ? undefined : this.given.get(item);
    if (value !== undefined) return { value, ...storage, alias };
    const initial = alias ? undefined : initialOf(entry, storage, this.purpose.charset);
    return { path: this.purpose.isFrame ? undefined : path, ...storage, alias, initial };
  }
}

function nameOf(item: DataItem | undefined): string {
  return item?.entry.name ?? `the FILLER on line ${item?.entry.line}`;
}

/** COBOL lets items share a name as long as nothing refers to them. */
function unique(name: string | undefined, taken: Set<string>): string | undefined {
  if (name === undefined) return undefined;
  let own = name;
  for (let number = 2; taken.has(own); number++) own = `${name}-${number}`;
  taken.add(own);
  return own;
}

function find(all: DataItem[], name: string, setting: string): DataItem {
  const [item, another] = itemsNamed(all, name.trim().split(/\s+(?:OF|IN)\s+/i));
  if (another) throw new UsageError(`"${setting}": several fields are named ${name}; write ${name} OF and its group`);
  if (item) return item;
  const names = all.flatMap(({ entry }) => entry.name ?? []);
  throw new UsageError(`"${setting}": the record has no field ${name}.${didYouMean(name, names)}`);
}
