export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** What the bytes of a message or a delivery may be packed in, whatever their format. */
export interface Wrapper {
  /** Its value for `compress`. */
  name: string;
  /** What it adds to the name of a file, without the dot. */
  extension: string;
  contentType: string;
  /** Set if HTTP can declare it as an encoding of the inner content type. */
  contentEncoding?: string;
  /** One message may hold several members. Each is read from its start, and their items are numbered on. */
  hasMembers: boolean;
  /** The same content gives the same bytes, however it is cut into chunks. If not, a delivery's first output is kept for its later attempts. */
  isRepeatable: boolean;
  /** Whether a file that starts like this is of its kind. `head` has a character for each byte. */
  recognizes(head: string): boolean;
  /**
   * Streams the content of each member, of which there is at least one. A member that is not read to its end is skipped.
   * It fails for content that is damaged or cut short. The caller limits the size.
   */
  unwrap(chunks: AsyncIterable<Buffer>): AsyncIterable<AsyncIterable<Buffer>>;
  wrap(chunks: Chunks): AsyncIterable<Buffer>;
}
