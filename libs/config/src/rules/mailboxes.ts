import { posix } from 'node:path';
import { isMailbox, localFolder } from '#connectors';
import { fault, pathText, warning, type Problem } from '#settings';
import type { Config } from '../config';
import { circleProblems } from './circles';
import { Mailbox } from './mailbox';
import { folderOf, THIS_MACHINE, type Site } from './places';

type Settings = Pick<Config, 'file' | 'store' | 'routes'>;

/** Says which files both would take. Empty where that is all of them, and undefined where they do not compete. */
function contested(a: Mailbox, b: Mailbox): string | undefined {
  const [upper, lower] = a.sees(b) ? [a, b] : [b, a];
  if (!upper.sees(lower)) return undefined;
  if (a.route !== b.route && a.source.after === 'keep' && b.source.after === 'keep') return undefined;
  // A file goes to the one whose marker it gets.
  if (a.marker && b.marker && a.marker.template !== b.marker.template) return undefined;
  if (!a.source.match && !b.source.match) return '';
  const example = upper.fileSharedWith(lower);
  if (example === undefined)
    return a.source.match && b.source.match && a.source.match !== b.source.match ? undefined : '';
  return example === null ? undefined : `, such as ${JSON.stringify(example)}`;
}

/** Globs such as `*ORDERS*` and `*INVOIC*` are the usual way to share a folder, though a name can have both words. */
function seekOtherWords(a: Mailbox, b: Mailbox): boolean {
  const [one, other] = [a, b].map(({ source }) => /\*([\p{L}\d_.-]+)\*/u.exec(source.match ?? '')?.[1]);
  return one !== undefined && other !== undefined && !one.includes(other) && !other.includes(one);
}

/** A shared marker leaves with the first of its files, so the other source would never see it. */
function competeForMarkers(a: Mailbox, b: Mailbox): boolean {
  if (!a.marker?.isShared || a.marker.template !== b.marker?.template || seekOtherWords(a, b)) return false;
  if (a.source.after === 'keep' && b.source.after === 'keep') return false;
  return contested(a.withAnyExtension(), b.withAnyExtension()) !== undefined;
}

/** The first of the rivals that is refused, or else the first that gets a warning. */
function rivalProblem(mailbox: Mailbox, rivals: Mailbox[]): Problem | undefined {
  let doubt: Problem | undefined;
  for (const rival of rivals) {
    const isUnlikely = seekOtherWords(mailbox, rival);
    const files = isUnlikely && doubt ? undefined : contested(mailbox, rival);
    if (files === undefined) {
      if (!competeForMarkers(mailbox, rival)) continue;
      return fault(
        [...mailbox.at, 'marker'],
        `is shared with ${pathText(rival.at)} by files that differ only in their extensions, and only one source would see it. Take them with one source, or give each file a marker of its own.`,
      );
    }
    const text = `takes the same files as ${pathText(rival.at)}${files}, and each file would reach only one of them.`;
    if (!isUnlikely)
      return fault(
        mailbox.at,
        `${text} Give each its own folder or match, or use one route with several destinations.`,
      );
    doubt = warning(mailbox.at, `${text} See that no file's name has both words.`);
  }
  return doubt;
}

function whyNothingMatches({ source: { match = '', recursive } }: Mailbox): string {
  if (match.startsWith('/')) return 'It applies to paths within the mailbox, so remove the / at its start.';
  if (match.endsWith('/')) return 'It has to match files, so end it with * or **.';
  if (!recursive && match.includes('/')) return 'Files in folders below are seen only with recursive: true.';
  return 'Check its brackets. Hidden files, markers, *.tmp, *.part, *.filepart and the archive are never taken.';
}

function* matchProblems(mailbox: Mailbox): Iterable<Problem> {
  const { match, recursive } = mailbox.source;
  if (match === undefined) return;
  const at = [...mailbox.at, 'match'];
  if (mailbox.matchesNothing()) {
    yield fault(at, `can match no file. ${whyNothingMatches(mailbox)}`);
  } else if (!recursive && match.replace(/^(\*\*|\.)\//, '').includes('/')) {
    yield warning(at, 'names files in folders below, which are seen only with recursive: true.');
  }
}

function* ownFileProblems(mailbox: Mailbox, ownFile: string, { store }: Settings, site: Site): Iterable<Problem> {
  const { at, folder } = mailbox;
  if (mailbox.takes(THIS_MACHINE, ownFile)) {
    yield fault(
      [...at, 'path'],
      'holds this configuration, which would be taken as a message. Use a folder of its own, or set match.',
    );
  }
  if (store.spill && mailbox.sees(folderOf(store.spill, site))) {
    yield fault(at, 'would take the files of store.spill as messages. Move one of them.');
  }
  for (const setting of ['archive', 'unreadable'] as const) {
    if (mailbox[setting].folder !== folder) continue;
    yield fault([...at, setting], 'is the mailbox itself, so its files would be taken again. Name another folder.');
  }
}

/** Files that two mailboxes would both take, that are no messages, or that would go round for ever. */
export function* mailboxProblems(config: Settings, site: Site): Iterable<Problem> {
  const mailboxes = config.routes.flatMap((route) =>
    route.from.flatMap((source, index) =>
      isMailbox(source) ? new Mailbox(source, route, ['routes', route.name, 'from', index, source.kind], site) : [],
    ),
  );
  const project = folderOf(localFolder(posix.dirname(config.file)), site);
  for (const [index, mailbox] of mailboxes.entries()) {
    const problem = rivalProblem(mailbox, mailboxes.slice(0, index));
    if (problem) yield problem;
    yield* matchProblems(mailbox);
    yield* ownFileProblems(mailbox, project.folder + posix.basename(config.file), config, site);
  }
  yield* circleProblems(config.routes, mailboxes, site);
}
