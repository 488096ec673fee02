import { posix, relative } from 'node:path';
import { z } from 'zod';
import { count, fault, localPath, missingFiles, text, withPaths, type Problem, type SettingPath } from '#settings';
import type { Connector, Resolved } from '../connector';
import type { FileSource, FileTarget } from '../files/settings';
import { mailboxSettings } from '../mailboxes/settings';
import { folderPath } from '../paths';
import { fileProblems, fileSettings, fileTraits, staging } from '../sending/file-settings';
import { algorithmProblems, algorithms } from './algorithms';

const place = {
  host: text.describe("The server's name or address."),
  port: z.int().min(1).max(65_535).default(22).describe("The server's port."),
  user: text.describe('The account to sign in as.'),
  password: text
    .optional()
    .describe('Its password. This or `privateKey` is required, or both if the server wants both.'),
  privateKey: localPath.optional().describe('A file that holds its private key.'),
  passphrase: text.optional().describe('Unlocks `privateKey`.'),
  hostKey: z
    .string()
    .regex(
      /^SHA256:[A-Za-z0-9+/]{43}=?$/,
      "must be the server's SHA256: fingerprint, as `ssh-keyscan HOST | ssh-keygen -lf -` prints it",
    )
    .describe("The server's `SHA256:` fingerprint. A server with another key is refused."),
  algorithms,
  path: text.describe('The directory on the server.'),
  connections: count.default(4).describe('Most connections that a process opens to this server.'),
};

export type SftpPlace = Resolved<z.ZodObject<typeof place>>;

const accountOf = ({ user, host, port }: SftpPlace) => `${user}@${host.toLowerCase()}:${port}`;

function* check({ password, privateKey, passphrase, algorithms }: SftpPlace, at: SettingPath): Iterable<Problem> {
  if (!password && !privateKey) yield fault(at, 'needs password or privateKey.');
  if (passphrase && !privateKey) yield fault([...at, 'passphrase'], 'unlocks privateKey, which is not set.');
  yield* missingFiles({ privateKey }, at);
  yield* algorithmProblems(algorithms, [...at, 'algorithms']);
}

/** A key is named, and only if it is all that the account needs. */
function serverOf(source: SftpPlace & FileSource, projectFolder: string): SftpPlace {
  const { kind, host, port, user, path, hostKey, connections, algorithms, privateKey, passphrase, password } = source;
  const key = privateKey && !passphrase && !password ? relative(projectFolder, privateKey) : undefined;
  return { kind, host, port, user, path, hostKey, connections, algorithms, privateKey: key };
}

/** An account's secrets come from any other use of it in the route. */
function restore(server: SftpPlace, projectFolder: string, others: SftpPlace[]): SftpPlace | undefined {
  const account = others.find((other) => accountOf(other) === accountOf(server));
  if (!account) return server.privateKey ? withPaths(server, projectFolder, 'privateKey') : undefined;
  const { password, privateKey, passphrase, hostKey, algorithms } = account;
  return { ...server, password, privateKey, passphrase, hostKey, algorithms };
}

export const sftp: Connector = {
  kind: 'sftp',
  resolve: (written, projectFolder) => withPaths(written, projectFolder, 'privateKey'),
  places: {
    location: (at: SftpPlace) =>
      `sftp://${accountOf(at)}${folderPath(posix.isAbsolute(at.path) ? at.path : `/~/${at.path}`)}`,
    describe: ({ host, port, path }: SftpPlace) => `sftp://${host}:${port}/${path.replace(/^\//, '')}`,
    address: (at: SftpPlace) => ({ server: accountOf(at), path: at.path }),
  },
  mailbox: {
    settings: z.strictObject({ ...place, ...mailboxSettings('10s') }).describe('Takes files from an SFTP server.'),
    check,
    traits: { mayBeReadOnce: true },
    serverOf,
    restore,
    async open(source: SftpPlace & FileSource) {
      const { FileMailbox } = await import('../files/mailbox.js');
      const { SftpFileSystem } = await import('./file-system.js');
      return new FileMailbox(new SftpFileSystem(source), source);
    },
  },
  target: {
    settings: z.strictObject({ ...place, ...fileSettings, staging }).describe('Writes files to an SFTP server.'),
    check: (target: SftpPlace & FileTarget, at) => [...check(target, at), ...fileProblems(target, at)],
    traits: (target: FileTarget) => ({
      ...fileTraits(target),
      overlapsItems: true,
      stagesFiles: target.staging !== 'none',
    }),
    async open(target: SftpPlace & FileTarget, options) {
      const { createFileSender } = await import('../files/sender.js');
      const { SftpFileSystem } = await import('./file-system.js');
      return createFileSender(new SftpFileSystem(target), target, options);
    },
  },
};
