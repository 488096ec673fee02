import { globOf, Marker, matchedPart, UNFINISHED, type MailboxSource } from '#connectors';
import type { SettingPath } from '#settings';
import type { Route } from '../config';
import { commonText, type Pattern } from '../patterns/common-text';
import { folderOf, type Folder, type Site } from './places';

const ANYTHING = /.*/s;
const ANY_FOLDERS = /(?:.*\/)?/s;
const VISIBLE_NAME = /[^./][^/]*/;
const VISIBLE_PATH = /(?:[^./][^/]*\/)*[^./][^/]*/;
const FINISHED = new RegExp(`(?!.*${UNFINISHED.source}).*`, 'is');

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A quick look at the fixed start and end of two globs, since hundreds of partners may share a folder. */
function plainlyDiffer(upper: Mailbox, lower: Mailbox): boolean {
  const [a = '*', b = '*'] = [upper.source.match, lower.source.match];
  const startAlike = upper.folder === lower.folder ? a.includes('/') === b.includes('/') : !(a + b).includes('/');
  if (!startAlike || /[!|(\\]/.test(a + b)) return false;
  const startOf = (glob: string) => /^[\p{L}\d_-]*/u.exec(glob)?.[0] ?? '';
  const endOf = (glob: string) => /[\p{L}\d_.-]*$/u.exec(glob)?.[0] ?? '';
  return !(a.startsWith(startOf(b)) || b.startsWith(startOf(a))) || !(a.endsWith(endOf(b)) || b.endsWith(endOf(a)));
}

/** The files that a source takes, as far as its settings tell. Paths are whole, unless they are called inner. */
export class Mailbox implements Folder {
  readonly server: string;
  readonly folder: string;
  readonly archive: Folder;
  readonly unreadable: Folder;
  readonly marker?: Marker;
  /** What the path of a file within the mailbox must match, beside `match`. */
  private readonly rules: RegExp[];
  private compiledGlob: RegExp | undefined;

  constructor(
    readonly source: MailboxSource,
    readonly route: Route,
    readonly at: SettingPath,
    private readonly site: Site,
  ) {
    ({ server: this.server, folder: this.folder } = folderOf(source, site));
    this.archive = folderOf(source, site, source.archive);
    this.unreadable = folderOf(source, site, source.unreadable);
    const ownFolders = [this.archive, this.unreadable]
      .filter(({ folder }) => folder !== this.folder && folder.startsWith(this.folder))
      .map(({ folder }) => escaped(folder.slice(this.folder.length)));
    const marker = (this.marker = Marker.from(source));
    const excluded = ownFolders.concat(
      marker ? `(?:.*/)?${escaped(marker.prefix)}[^/]*${escaped(marker.suffix)}$` : [],
    );
    this.rules = [
      source.recursive ? VISIBLE_PATH : VISIBLE_NAME,
      FINISHED,
      excluded.length > 0 ? new RegExp(`(?!${excluded.join('|')}).*`, 's') : ANYTHING,
    ].map(({ source, flags }) => new RegExp(`^(?:${source})$`, flags));
  }

  private get glob(): RegExp | undefined {
    const { match } = this.source;
    if (match === undefined) return undefined;
    return (this.compiledGlob ??= globOf(match));
  }

  /** Whether the mailbox looks into that folder. */
  sees({ server, folder }: Folder): boolean {
    if (server !== this.server || !folder.startsWith(this.folder)) return false;
    const inner = `${folder.slice(this.folder.length)}x`;
    return folder === this.folder || this.rules.every((rule) => rule.test(inner));
  }

  /** Whether a file that appears there is taken, if `marker` follows it. */
  takes(server: string, path: string, marker?: Marker): boolean {
    if (server !== this.server || !path.startsWith(this.folder)) return false;
    if (this.marker && this.marker.of(path) !== marker?.of(path)) return false;
    return this.selects(path.slice(this.folder.length));
  }

  /** The mailbox that would take the same files, and all others that share a marker with them. */
  withAnyExtension(): Mailbox {
    const { marker, source } = this;
    const match = marker && source.match && `${marker.fileOf(marker.of(source.match))}.*`;
    return new Mailbox({ ...source, match }, this.route, this.at, this.site);
  }

  private selects(inner: string): boolean {
    const matched = matchedPart(inner, this.source.match);
    return this.rules.every((rule) => rule.test(inner)) && (this.glob?.test(matched) ?? true);
  }

  matchesNothing(): boolean {
    // Most globs match the obvious name, which saves the search.
    const obvious = this.source.match?.replace(/\*+|\?/g, 'x') ?? 'x';
    return !this.selects(obvious) && commonText(this.patterns()) === null;
  }

  /** What `match` asks of a file's inner path. Without a slash, it is for the name alone. */
  private get globPattern(): Pattern {
    const { glob = ANYTHING, source } = this;
    return source.recursive && source.match?.includes('/') === false ? [ANY_FOLDERS, /(?!.*\/)/s, glob] : [glob];
  }

  /** What the inner path of every file that is taken matches. */
  patterns(): Pattern[] {
    return [this.globPattern, ...this.rules.map((rule) => [rule])];
  }

  /** The inner path of a file that this mailbox takes, and `below` too, whose folder it sees. As `commonText` gives it. */
  fileSharedWith(below: Mailbox): string | null | undefined {
    if (plainlyDiffer(this, below)) return null;
    const between = new RegExp(escaped(below.folder.slice(this.folder.length)));
    // The globs alone are much quicker to search.
    if (commonText([this.globPattern, [between, ...below.globPattern]]) === null) return null;
    return commonText([...this.patterns(), ...below.patterns().map((pattern) => [between, ...pattern])]);
  }
}
