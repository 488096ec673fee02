// `$header` in XML and JSON: the document as far as it stands before an item, without the other items.
import { formatSize, KiB, MessageError, setField, type Fields, type Value } from '#core';
import type { HeaderUse } from './format';

/** The store keeps a header in each bulk, and with each dead letter. */
export const MAX_HEADER_CHARACTERS = 64 * KiB;
/** For members that the route does not need. They are kept since it may be mended to need them. */
const SPARE_CHARACTERS = 4 * KiB;
/** Each change copies an ancestor's members, so their number bounds what an item costs. */
const MAX_MEMBERS = 1000;

/** Takes whatever is small, and never fails a message. */
export const ANY_HEADER: HeaderUse = { needs: () => false };

interface Member {
  /** Unset once it has been left out. */
  values: Value[] | undefined;
  isList: boolean;
  size: number;
  /** How many items stood before it. */
  itemsBefore: number;
}

/** An element or object that is open, and may turn out to hold items. */
interface Level {
  key: string;
  members: Map<string, Member>;
  size: number;
  /** Whether something was left out of it for the limits. */
  isOver: boolean;
  itemsBefore: number;
}

/** What a closed level held. `fields` is unset if that was nothing, or too much. */
export interface Closed {
  fields: Fields | undefined;
  size: number;
}

/** Gathers the members of one message's open elements or objects, in bounded memory. */
export class Ancestors {
  private readonly levels: Level[] = [];
  private size = 0;
  /** How much of that is in members of the root that are not needed. */
  private spareSize = 0;
  private items = 0;
  /** Unset after a change. */
  private latest: { header: Fields | undefined } | undefined;

  constructor(private readonly use: HeaderUse) {}

  enter(key: string): void {
    this.latest = undefined;
    this.levels.push({ key, members: new Map(), size: 0, isOver: false, itemsBefore: this.items });
  }

  /** Closes the innermost level. One that held items gives nothing. */
  leave(): Closed | undefined {
    const level = this.levels.pop() as Level;
    this.latest = undefined;
    this.size -= level.size;
    if (this.levels.length === 0) this.spareSize = 0;
    if (level.itemsBefore < this.items) return undefined;
    return { fields: level.isOver ? undefined : fieldsOf(level), size: level.isOver ? Infinity : level.size };
  }

  /**
   * Adds a member of about `size` characters to the innermost level. `repeat` says what becomes of an earlier one with
   * its key. After an item that is always replaced, so members between the items do not pile up.
   */
  add(key: string, size: number, value: () => Value, repeat: 'replaces' | 'joins' | 'always-list'): void {
    const level = this.levels.at(-1);
    if (!level || level.isOver) return;
    const isSpare = this.levels.length === 1 && !this.use.needs(key);
    let member = level.members.get(key);
    if (isSpare && !member && level.members.size >= MAX_MEMBERS / 2) return;
    this.latest = undefined;
    if (!member || repeat === 'replaces' || member.itemsBefore < this.items) {
      if (member) this.resize(level, member, 0, isSpare);
      member = { values: [], isList: repeat === 'always-list', size: 0, itemsBefore: this.items };
      level.members.set(key, member);
    }
    if (isSpare && this.spareSize + size > SPARE_CHARACTERS) member.values = undefined;
    else if (!isSpare) level.isOver = this.size + size > MAX_HEADER_CHARACTERS || level.members.size > MAX_MEMBERS;
    if (level.isOver) return;
    member.values?.push(value());
    this.resize(level, member, member.values ? member.size + size : 0, isSpare);
  }

  /** The header of the next item, which is on `line`. Items get the same object until something changes. */
  nextHeader(line: number): Fields | undefined {
    this.items++;
    return (this.latest ??= { header: this.build(line) }).header;
  }

  private resize(level: Level, member: Member, size: number, isSpare: boolean): void {
    const growth = size - member.size;
    member.size = size;
    level.size += growth;
    this.size += growth;
    if (isSpare) this.spareSize += growth;
  }

  private build(line: number): Fields | undefined {
    const [root, ...below] = this.levels;
    if (!root) return undefined;
    const [child] = below;
    const isChildOver = below.some(({ isOver }) => isOver);
    const needsChild = child !== undefined && this.use.needs(child.key);
    if (root.isOver || (needsChild && isChildOver)) {
      throw new MessageError(
        `too much stands before the item on line ${line} for $header, which holds ${formatSize(MAX_HEADER_CHARACTERS)} ` +
          `and ${MAX_MEMBERS} names on each level; name only the members that you need, as in $header.Head, ` +
          'or use "split" in place of "path"',
      );
    }
    const keepsChild = needsChild || (!isChildOver && this.size - root.size <= SPARE_CHARACTERS);
    const inner = keepsChild ? below.reduceRight<Fields | undefined>(nested, undefined) : undefined;
    return nested(inner, root, -1, below);
  }
}

/** The fields of `level`, in which `inner` stands for the open level below it, which is the one after `at` in `levels`. */
function nested(inner: Fields | undefined, level: Level, at: number, levels: Level[]): Fields | undefined {
  const innerKey = levels[at + 1]?.key;
  let fields = fieldsOf(level, innerKey);
  if (inner && innerKey !== undefined) setField((fields ??= {}), innerKey, inner);
  return fields;
}

function fieldsOf({ members }: Level, without?: string): Fields | undefined {
  let fields: Fields | undefined;
  for (const [key, { values, isList }] of members) {
    if (!values || key === without) continue;
    setField((fields ??= {}), key, isList || values.length > 1 ? values : (values[0] as Value));
  }
  return fields;
}
