import { posix } from 'node:path';
import type picomatch from 'picomatch';
import { formatNamed } from '#formats';
import type { Config, MailboxSource, Route, SpillConfig, Target } from '../config';
import { fault, pathText, type Problem, type SettingPath } from '../problem';
import { PLACEHOLDER } from './target';

/** A folder, on the machine or in the bucket that `server` names. */
interface Place {
  server: string;
  folder: string;
}

interface Mailbox extends Place {
  source: MailboxSource;
  route: Route;
  at: SettingPath;
}

const folderPath = (...parts: string[]) => posix.join(...parts, '/').replaceAll('\\', '/');

function placeOf(settings: MailboxSource | SpillConfig | Exclude<Target, { kind: 'http' }>): Place {
  switch (settings.kind) {
    case 'folder':
      return { server: 'local', folder: folderPath(settings.path) };
    case 'sftp':
      return { server: `${settings.user}@${settings.host}:${settings.port}`, folder: folderPath('/~', settings.path) };
    case 's3':
      return { server: `${settings.endpoint}/${settings.bucket}`, folder: folderPath('/', settings.prefix) };
  }
}

/** The path within the mailbox, if the mailbox looks there. A folder's path ends with a slash. */
function seenAs(mailbox: Mailbox, server: string, path: string): string | undefined {
  if (server !== mailbox.server || !path.startsWith(mailbox.folder)) return undefined;
  const inner = path.slice(mailbox.folder.length);
  return /(^|\/)\./.test(inner) || (inner.includes('/') && !mailbox.source.recursive) ? undefined : inner;
}

const sees = (mailbox: Mailbox, { server, folder }: Place) => seenAs(mailbox, server, folder) !== undefined;

function takes(mailbox: Mailbox, server: string, file: string): boolean {
  const inner = seenAs(mailbox, server, file);
  const { match, marker } = mailbox.source;
  if (inner === undefined || marker) return false;
  return !match || (require('picomatch') as typeof picomatch).isMatch(inner, match, { basename: !match.includes('/') });
}

/** Two different globs are taken to divide the files between them. */
function compete(a: Mailbox, b: Mailbox): boolean {
  if (!sees(a, b) && !sees(b, a)) return false;
  const divided = a.source.match && b.source.match && a.source.match !== b.source.match;
  const shared = a.route !== b.route && a.source.after === 'keep' && b.source.after === 'keep';
  return !divided && !shared;
}

function* ownFileProblems(mailbox: Mailbox, { file, store }: Pick<Config, 'file' | 'store'>): Iterable<Problem> {
  const { source, at, folder } = mailbox;
  if (takes(mailbox, 'local', file.replaceAll('\\', '/'))) {
    yield fault(
      [...at, 'path'],
      'holds this configuration, which would be taken as a message. Use a folder of its own, or set match.',
    );
  }
  if (store.spill && sees(mailbox, placeOf(store.spill))) {
    yield fault(at, 'would take the files of store.spill as messages. Move one of them.');
  }
  for (const setting of ['archive', 'unreadable'] as const) {
    if (folderPath(posix.resolve(folder, source[setting])) !== folder) continue;
    yield fault([...at, setting], 'is the mailbox itself, so its files would be taken again. Name another folder.');
  }
}

function* loopProblems(mailbox: Mailbox): Iterable<Problem> {
  for (const { name, target, write } of mailbox.route.to) {
    if (target.kind === 'http') continue;
    const { server, folder } = placeOf(target);
    const extension = formatNamed(write.format).extension + (write.compress ? '.gz' : '');
    const example = target.name.replace(PLACEHOLDER, (_, part) => (part === 'ext' ? extension : '1'));
    // A file that keeps its name is matched again.
    const keepsName = /^\{(filename|path)\}$/.test(target.name) && !mailbox.source.marker;
    if (takes(mailbox, server, folder + example) || (keepsName && sees(mailbox, { server, folder }))) {
      yield fault(
        ['routes', mailbox.route.name, 'to', name, target.kind],
        `writes into ${pathText(mailbox.at.slice(2))}, so the route would take its own output for ever. Write elsewhere.`,
      );
    }
  }
}

/** Files that two mailboxes would both take, or that are no messages. One route may feed another's mailbox. */
export function* mailboxProblems(config: Pick<Config, 'file' | 'store' | 'routes'>): Iterable<Problem> {
  const mailboxes = config.routes.flatMap((route) =>
    route.from.flatMap((source, index): Mailbox[] => {
      const at = ['routes', route.name, 'from', index, source.kind];
      return source.kind === 'http' ? [] : [{ ...placeOf(source), source, route, at }];
    }),
  );
  for (const [index, mailbox] of mailboxes.entries()) {
    const rival = mailboxes.slice(0, index).find((other) => compete(mailbox, other));
    if (rival) {
      yield fault(
        mailbox.at,
        `takes the same files as ${pathText(rival.at)}, and each file would reach only one of them. Give each its own folder or match, or use one route with several destinations.`,
      );
    }
    yield* ownFileProblems(mailbox, config);
    yield* loopProblems(mailbox);
  }
}
