/** Where payloads go when they leave the store. A name is a safe relative path, and its content never changes. */
export interface Spill {
  /** It is on a disk of this machine. */
  readonly isLocal?: boolean;
  /** The object is whole and durable when this resolves, and absent until then. */
  put(name: string, content: Buffer | AsyncIterable<Buffer>): Promise<void>;
  /** Streams exactly `sizeBytes` from `offset`, or fails: with a `FileGoneError` if the object is missing or cut short. */
  read(name: string, offset: number, sizeBytes: number): AsyncIterable<Buffer>;
  /** A name that is absent is no error. */
  remove(names: string[]): Promise<void>;
  /** Everything directly in a folder, leftovers of cut writes included, under names that `remove` takes. */
  list(folder: string): AsyncIterable<{ name: string; modifiedMs: number }>;
  close(): Promise<void>;
}
