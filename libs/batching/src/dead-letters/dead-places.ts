/** Neighbouring items of a batch. */
type Stretch = [first: number, count: number];

/** The places in a batch of the items that became dead letters there. */
export class DeadPlaces {
  private readonly stretches: Stretch[];

  /** `text` is what `toString` gave. */
  constructor(text = '[]') {
    this.stretches = JSON.parse(text) as Stretch[];
  }

  get count(): number {
    return this.stretches.reduce((sum, [, count]) => sum + count, 0);
  }

  /** `place` lies after all that were added before. */
  add(place: number): void {
    const last = this.stretches.at(-1);
    if (last && last[0] + last[1] === place) last[1]++;
    else this.stretches.push([place, 1]);
  }

  has(place: number): boolean {
    return this.stretches.some(([first, count]) => place >= first && place < first + count);
  }

  *[Symbol.iterator](): Iterator<number> {
    for (const [first, count] of this.stretches) for (let place = first; place < first + count; place++) yield place;
  }

  toString(): string {
    return JSON.stringify(this.stretches);
  }
}
