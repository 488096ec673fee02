const FIRST_SLOTS = 16;

/** FNV-1a over the cells, with its high bits mixed into the low ones, which choose the slot. */
function hashOf(key: readonly string[]): number {
  let hash = 0x811c9dc5;
  for (const cell of key) {
    for (let at = 0; at < cell.length; at++) hash = Math.imul(hash ^ cell.charCodeAt(at), 0x01000193);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  }
  return hash ^ (hash >>> 16);
}

/** Leads from a key to the rows that may have it. A `Map` of a million keys would slow down every garbage collection. */
export class KeyIndex {
  /** Two numbers for each slot: a hash, and its row's place plus one. At most half of the slots are used. */
  private slots = new Int32Array(2 * FIRST_SLOTS);
  private count = 0;

  add(key: readonly string[], place: number): void {
    if (4 * ++this.count > this.slots.length) {
      const full = this.slots;
      this.slots = new Int32Array(2 * full.length);
      for (let at = 0; at < full.length; at += 2)
        if (full[at + 1]) this.put(full[at] as number, full[at + 1] as number);
    }
    this.put(hashOf(key), place + 1);
  }

  /** The first result of `check` for the places of rows whose key has the same hash. */
  find<Result>(key: readonly string[], check: (place: number) => Result | undefined): Result | undefined {
    const { slots } = this;
    const [hash, mask] = [hashOf(key), slots.length - 1];
    for (let at = (hash << 1) & mask; slots[at + 1]; at = (at + 2) & mask) {
      const result = slots[at] === hash ? check((slots[at + 1] as number) - 1) : undefined;
      if (result !== undefined) return result;
    }
    return undefined;
  }

  private put(hash: number, entry: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let at = (hash << 1) & mask;
    while (slots[at + 1]) at = (at + 2) & mask;
    slots[at] = hash;
    slots[at + 1] = entry;
  }
}
