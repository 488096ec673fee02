export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** One content within a message. */
export interface Member {
  /** Where it has a name of its own: a relative path with no `..` in it. */
  name?: string;
  chunks: Chunks;
}

/** What a wrapper may record of the content that it packs. */
export interface Label {
  /** The name of the file within, without folders. */
  name: string;
  timeMs: number;
}

/** The `read` settings that bear on unpacking. */
export interface Selection {
  /** A glob for the members to read. */
  members?: string;
  /** For all members together. */
  maxExpandedBytes: number;
  /** For an archive that is copied to disk. */
  maxArchiveBytes?: number;
}

interface Kind {
  /** A compression's name is its value for `compress`. */
  name: string;
  /** What it adds to the name of a file, without the first dot. */
  extension: string;
}

/** Opens what the bytes of a message are packed in, whatever their format. */
export interface Unwrapper extends Kind {
  /**
   * One message may hold several members, and none of them counts until `unwrap` has ended. Each is read from its start,
   * and their items are numbered on.
   */
  hasMembers: boolean;
  /** Opening it takes keys, so it is neither shown opened nor made anew from a correction. */
  needsKeys?: boolean;
  /** Whether a file that starts like this is of its kind. `head` has a character for each byte. */
  recognizes(head: string): boolean;
  /**
   * Streams each member, of which there is at least one. It fails for content that is damaged or cut short. The caller
   * limits the size of the members.
   */
  unwrap(chunks: AsyncIterable<Buffer>, selection: Selection): AsyncIterable<Member>;
  wrap?: Packer['wrap'];
}

/** Packs the bytes of a delivery. */
export interface Packer extends Kind {
  contentType: string;
  /** Set if HTTP can declare it as an encoding of the inner content type. */
  contentEncoding?: string;
  /** The same content and label give the same bytes, however it is cut into chunks. If not, a delivery's first output is kept for its later attempts. */
  isRepeatable: boolean;
  wrap: (chunks: Chunks, label: Label) => AsyncIterable<Buffer>;
}

/** A kind of compression or archive. */
export type Wrapper = Unwrapper & Packer;
