import { isAbsolute, relative, resolve } from 'node:path';
import { z } from 'zod';
import { fault, isFile, localPath, type Problem, type SettingPath } from '#settings';
import type { Connector } from '../connector';
import type { FilePlace, FileSource, FileTarget } from '../files/settings';
import { mailboxSettings } from '../mailboxes/settings';
import { folderPath } from '../paths';
import { fileProblems, fileSettings, fileTraits, staging } from '../sending/file-settings';

/** `relativePath` is set where `path` was written as a relative one. It starts at the folder of the configuration. */
type Folder = FilePlace & { relativePath?: string };

const KIND = 'folder';
const place = { path: localPath.describe('The folder. It is created at its first use.') };

/** The folder of this machine that `path` names. A relative one starts at `projectFolder`. */
export function localFolder(path: string, projectFolder = '/'): Folder {
  const absolute = resolve(projectFolder, path);
  return { kind: KIND, path: absolute, ...(!isAbsolute(path) && { relativePath: relative(projectFolder, absolute) }) };
}

function* check({ path }: Folder, at: SettingPath): Iterable<Problem> {
  if (isFile(path)) yield fault([...at, 'path'], 'is a file, and must be a folder.');
}

export const folder: Connector = {
  kind: KIND,
  resolve: (written: { path: string }, projectFolder) => ({ ...written, ...localFolder(written.path, projectFolder) }),
  places: {
    location: ({ path }: Folder) => folderPath(path),
    identity: ({ relativePath }: Folder) => (relativePath === undefined ? undefined : `./${relativePath}`),
    describe: ({ path }: Folder) => path,
    address: ({ path }: Folder) => ({ path }),
  },
  mailbox: {
    settings: z
      .strictObject({ ...place, ...mailboxSettings('1s') })
      .describe('Takes files from a local or mounted folder.'),
    check,
    traits: { isLocal: true },
    serverOf: () => undefined,
    async open(source: FileSource, use) {
      const { FileMailbox } = await import('../files/mailbox.js');
      const { LocalFileSystem } = await import('./file-system.js');
      return new FileMailbox(new LocalFileSystem(source.path, source.archive, source.unreadable), source, use);
    },
  },
  target: {
    settings: z
      .strictObject({ ...place, ...fileSettings, staging })
      .describe('Writes files to a local or mounted folder.'),
    check: (target: FileTarget, at) => [...check(target, at), ...fileProblems(target, at)],
    traits: (target: FileTarget) => ({
      ...fileTraits(target),
      overlapsItems: true,
      stagesFiles: target.staging !== 'none',
    }),
    async open(target: FileTarget, options) {
      const { createFileSender } = await import('../files/sender.js');
      const { LocalFileSystem } = await import('./file-system.js');
      return createFileSender(new LocalFileSystem(target.path, target.staging), target, options);
    },
  },
  spill: {
    settings: z.strictObject(place).describe('A folder that every replica shares.'),
    check,
    open: async ({ path }: Folder) => new (await import('./spill.js')).FolderSpill(path),
  },
};
