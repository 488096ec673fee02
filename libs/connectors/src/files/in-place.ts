import { errorText } from '#core';
import type { MailFile } from '../mailboxes/mailbox';
import type { Obstacles } from '../mailboxes/obstacles';
import { mapOverlapped } from '../overlap';
import { isAsListed, placeOf } from './claims';
import { isRefusal, type FileSystem } from './file-system';
import type { Inspector } from './inspector';

/** Claims on an account that may only get and delete files. A file stays under its name until it is removed. */
export class InPlaceClaims {
  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly inspector: Inspector,
    private readonly obstacles: Obstacles,
  ) {}

  take(files: MailFile[]): Promise<boolean[]> {
    this.inspector.takesInPlace = true;
    return mapOverlapped(files, this.fs.overlap, async (file) => {
      if (!isAsListed(await this.fs.facts(placeOf(this.root, file)), file)) return false;
      // While it stayed, it would vouch for the next upload under this name.
      await this.inspector.removeMarker(file);
      file.inPlace = true;
      return true;
    });
  }

  /** Removes the readable files that are unchanged. Gives the path of each file that stays. */
  finish(files: { file: MailFile; readable: boolean }[]): Promise<(string | undefined)[]> {
    const { fs, root } = this;
    return mapOverlapped(files, fs.overlap, async ({ file, readable }) => {
      const facts = await fs.facts(placeOf(root, file));
      if (!facts) return undefined;
      if (!readable || !isAsListed(facts, file)) return file.path;
      try {
        await fs.remove(placeOf(root, file));
        return undefined;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const advice = 'It has been read, and is not read again. Set "after: keep" for a read-only mailbox';
        this.obstacles.add(file.path, `${errorText(error)}. ${advice}`);
        return file.path;
      }
    });
  }
}
