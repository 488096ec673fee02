import type { RouteKeys } from '../scripting/route-keys';
import type { TakenFile } from '../splitting/intakes';
import type { PolledMailbox } from './mailboxes';

/** A file whose first `sizeBytes` have been taken. */
export interface WatchedFile extends Pick<TakenFile, 'path' | 'sizeBytes' | 'at' | 'lead'> {
  checksum: string;
}

/** The files of one intake that are watched for growth. A later one for the same intake replaces it. */
export interface Watch {
  intake: string;
  line: string;
  source: string;
  /** They stay in the mailbox, where listings show their growth. */
  kept?: true;
  /** They have been put away. */
  done?: true;
  files: WatchedFile[];
  /** The files of earlier intakes that these have taken over from. */
  follows: [intake: string, path: string][];
}

/** `outcomes` say how the files were put away, once they have been. Undefined if no file needs watching. */
export function watchOf(
  { line, source }: PolledMailbox,
  intake: string,
  taken: TakenFile[],
  outcomes?: { readable: boolean; at?: string }[],
): Watch | undefined {
  if (!taken.some(({ checksum, earlier }) => checksum ?? earlier)) return undefined;
  const inPlace = taken.some((file) => file.inPlace);
  const kept = source.after === 'keep' || inPlace || undefined;
  const files = taken.flatMap(({ path, sizeBytes, checksum, lead, earlier, at: was }, place): WatchedFile | [] => {
    // With `keep`, a file that was put away under an earlier setting stays where it has grown.
    const { readable = true, at = kept && outcomes && was } = outcomes?.[place] ?? {};
    // Once a file is removed from its place, another under its name is a new one.
    if (inPlace && outcomes && !at) return [];
    if (readable) return checksum ? { path, sizeBytes, checksum, lead, at: inPlace ? undefined : at } : [];
    // None of its new content was delivered. Unless it is kept, it is now in `unreadable`, for an operator.
    return kept && earlier ? { path, sizeBytes: earlier.sizeBytes, checksum: earlier.checksum } : [];
  });
  const follows = taken.flatMap(({ path, earlier }): Watch['follows'] => (earlier ? [[earlier.intake, path]] : []));
  return { intake, line, source: source.name, kept, done: outcomes && true, files, follows };
}

const PAGE = 100;

/** A route's watches in the order in which they were recorded, which happens as files are offered and put away. */
export class WatchLog {
  private last = '0';

  constructor(private readonly routeKeys: RouteKeys) {}

  /** Yields the watches added since the last call. Calls must not overlap. */
  async *readNew(): AsyncIterable<{ id: string; atMs: number; watch: Watch }> {
    for (let more = true; more;) {
      const range = [`(${this.last}`, '+', 'COUNT', PAGE];
      const page = await this.routeKeys.command<[string, string[]][]>('xrange', 'watches', range);
      for (const [id, [, text = '']] of page) {
        this.last = id;
        yield { id, atMs: parseInt(id), watch: JSON.parse(text) as Watch };
      }
      more = page.length === PAGE;
    }
  }

  async add(watch: Watch): Promise<void> {
    await this.routeKeys.command('xadd', 'watches', ['*', 'watch', JSON.stringify(watch)]);
  }

  async remove(id: string): Promise<void> {
    await this.routeKeys.command('xdel', 'watches', [id]);
  }
}
