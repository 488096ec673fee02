/** Remembers the latest few things that were loaded. A load that fails or finds nothing is not remembered. */
export class Cache<T> {
  private readonly entries = new Map<string, Promise<T>>();

  constructor(
    private readonly most: number,
    private readonly load: (key: string) => Promise<T>,
  ) {}

  get(key: string): Promise<T> {
    let entry = this.entries.get(key);
    if (entry) return entry;
    if (this.entries.size >= this.most) this.entries.delete(this.entries.keys().next().value as string);
    this.entries.set(key, (entry = this.load(key)));
    const forget = () => this.entries.delete(key);
    entry.then((value) => value ?? forget(), forget);
    return entry;
  }
}
