// An id says which route it belongs to and where to look for it:
//
//   message  <route>-m<intake>-<place in the intake>
//   item     <message>.<n>
//            <message>.0-<n> for an acknowledgement that it got
//   bulk     <route>-k<intake>-<place in the intake>
//   batch    <route>-b<stamp>-<number>, and further letters and digits for one that was made from another
//
// An intake is named by a stamp: the store's time in microseconds, as ten digits of base 36.

export interface ParsedId {
  kind: 'message' | 'item' | 'bulk' | 'batch';
  route: string;
  stamp: string;
  /** The place of a message or bulk in its intake. */
  place: number;
  /** Of an item. */
  n?: number;
}

const ID =
  /^([A-Za-z][\w-]{0,63})-([mkb])([0-9a-z]{10})-(0|[1-9]\d{0,8})(?:\.(0|[1-9]\d{0,14})(?:-[1-9]\d*)*|([a-z][0-9a-z]*))?$/;

export function parseId(id: string): ParsedId | undefined {
  const [, route, letter, stamp, place, n, suffix] = ID.exec(id) ?? [];
  if (!route || !stamp || (n && letter !== 'm') || (suffix && letter !== 'b')) return undefined;
  const kind = n ? 'item' : letter === 'm' ? 'message' : letter === 'k' ? 'bulk' : 'batch';
  return { kind, route, stamp, place: Number(place), n: n ? Number(n) : undefined };
}

export function messageId(route: string, intake: string, place: number): string {
  return `${route}-m${intake}-${place}`;
}

export function bulkId(route: string, intake: string, place: number): string {
  return `${route}-k${intake}-${place}`;
}

export function batchId(route: string, stamp: string, number: number): string {
  return `${route}-b${stamp}-${number}`;
}

export function isItemId(id: string): boolean {
  return id.includes('.');
}

/**
 * `origin` is a message's id, or that of a dead item which is read again. Such an item keeps its id; if it now splits
 * into several, the others are numbered after it.
 */
export function itemId(origin: string, n: number): string {
  if (!isItemId(origin)) return `${origin}.${n}`;
  return n === 1 ? origin : `${origin}-${n}`;
}

export function acknowledgementId(message: string, number: number): string {
  return `${message}.0-${number}`;
}

export function isAcknowledgementId(id: string): boolean {
  return /\.0-\d+$/.test(id);
}

export function stampOf(microseconds: number): string {
  return microseconds.toString(36).padStart(10, '0');
}

export function stampTimeMs(stamp: string): number {
  return Math.floor(parseInt(stamp, 36) / 1000);
}
