// The items of a record, with the storage of each and what they refer to.
import type { Storage } from '../fixed/settings';
import type { Entry } from './entries';
import { storageOf, type Dialect } from './picture';
import { CopybookError } from './source';

export interface DataItem {
  entry: Entry;
  parent?: DataItem;
  /** Of an elementary item. */
  storage?: Storage;
  /** For each run of bytes, the item that has it and those that redefine that. */
  members: DataItem[][];
  /** What its OCCURS depends on. */
  counter?: DataItem;
  /** Set if an OCCURS depends on it: a name that no other item of the record has. */
  alias?: string;
}

export function describeRecord(entry: Entry, dialect: Dialect): DataItem {
  const record = describe(entry, undefined, dialect);
  const all = allOf(record);
  for (const item of all) if (item.entry.occurs?.dependingOn) linkCounter(item, item.entry.occurs.dependingOn, all);
  return record;
}

function describe(own: Entry, parent: DataItem | undefined, dialect: Dialect): DataItem {
  const { usage, sign, synchronized } = parent?.entry ?? {};
  const entry = { usage, sign, synchronized, ...own };
  const item: DataItem = { entry, parent, members: [] };
  const fault = (reason: string, at = entry) => new CopybookError(at.line, `${at.name ?? 'FILLER'} ${reason}`);
  if (entry.members.length === 0) {
    if (!entry.picture) throw fault('has neither a PIC nor items below it');
    item.storage = storageOf(entry, dialect);
  } else if (entry.picture) throw fault('has both a PIC and items below it');
  for (const member of own.members) {
    const described = describe(member, item, dialect);
    const shared = item.members.at(-1);
    if (!member.redefines) item.members.push([described]);
    else if (shared?.some((earlier) => isNamed(earlier.entry, member.redefines))) shared.push(described);
    else throw fault(`redefines ${member.redefines}, which is not the item before it`, member as typeof entry);
  }
  return item;
}

/** The item and those within it, in order. */
export function allOf(item: DataItem): DataItem[] {
  return [item, ...item.members.flat().flatMap(allOf)];
}

/** The item and the groups around it, from the inside out. */
export function lineageOf(item: DataItem): DataItem[] {
  return item.parent ? [item, ...lineageOf(item.parent)] : [item];
}

export function isNamed({ name }: Entry, other: string | undefined): boolean {
  return name !== undefined && name.toUpperCase() === other?.toUpperCase();
}

/** Those that a name stands for, with the names of groups around it from the inside out. */
export function itemsNamed(items: DataItem[], [name, ...groups]: string[]): DataItem[] {
  return items.filter((item) => {
    if (!isNamed(item.entry, name)) return false;
    let matched = 0;
    for (const group of lineageOf(item).slice(1)) if (isNamed(group.entry, groups[matched])) matched++;
    return matched === groups.length;
  });
}

function linkCounter(table: DataItem, names: string[], all: DataItem[]): void {
  const name = names.join(' OF ');
  const fault = (reason: string) => new CopybookError(table.entry.line, `DEPENDING ON ${name} ${reason}`);
  const lineage = lineageOf(table);
  const [counter, another] = itemsNamed(all.slice(0, all.indexOf(table)), names);
  if (!counter) throw fault('names no field before it in the record');
  if (another) throw fault('names several fields; add OF and the name of a group');
  if (!counter.storage?.type || counter.storage.scale) throw fault('is not a whole number');
  if (lineageOf(counter).some((group) => group.entry.occurs && !lineage.includes(group))) {
    throw fault('names a field in another table');
  }
  if (lineage.some((item) => item.parent?.members.some((shared) => shared.length > 1 && shared.includes(item)))) {
    throw fault('is in an item that redefines or is redefined, which is not supported');
  }
  table.counter = counter;
  const isUnique = itemsNamed(all, names.slice(0, 1)).length === 1;
  counter.alias ??= isUnique ? counter.entry.name : `${name} (line ${counter.entry.line})`;
}
