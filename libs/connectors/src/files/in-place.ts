import { posix } from 'node:path';
import { errorText } from '#core';
import type { MailFile } from '../mailboxes/mailbox';
import type { Obstacles } from '../mailboxes/obstacles';
import { mapOverlapped } from '../overlap';
import { candidateName } from '../sending/names';
import { isAsListed, placeOf } from './claims';
import { isRefusal, tolerate, versionOf, type FileSystem } from './file-system';
import type { Inspector } from './inspector';
import { Opened } from './opened-file';

/** Claims on an account that may only get and delete files. A file stays under its name until it is removed. */
export class InPlaceClaims {
  private renames = true;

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
  finish(claimId: string, files: { file: MailFile; readable: boolean }[]): Promise<(string | undefined)[]> {
    const { fs, root } = this;
    return mapOverlapped(files, fs.overlap, async ({ file, readable }, index) => {
      const place = placeOf(root, file);
      if (!readable) return (await fs.facts(place)) && file.path;
      try {
        const aside = `${posix.dirname(place)}/.millrace-${claimId}-${index}.removing`;
        return (await this.remove(claimId, file, aside)) ? undefined : file.path;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const advice = 'It has been read, and is not read again. Set "after: keep" for a read-only mailbox';
        this.obstacles.add(file.path, `${errorText(error)}. ${advice}`);
        return file.path;
      }
    });
  }

  /**
   * False if another file has taken its place. SFTP has no conditional removal, so the last look is taken at `aside`, a
   * name that no upload uses. An interrupted call may have left the file there.
   */
  private async remove(claimId: string, file: MailFile, aside: string): Promise<boolean> {
    const { fs } = this;
    const place = placeOf(this.root, file);
    if (!(await fs.facts(aside).catch(ifRefused))) {
      const facts = await fs.facts(place);
      if (!isAsListed(facts, file)) return !facts;
      const isMoved = this.renames && (await fs.moveNew(place, aside).then(() => true, ifRefused));
      if (!isMoved) return this.removeUnderName(file);
    }
    try {
      const isRead = await this.isAsRead(aside, file);
      await (isRead ? fs.remove(aside) : this.putBack(claimId, aside, place));
      return isRead;
    } catch (error) {
      if (isRefusal(error)) await this.putBack(claimId, aside, place);
      throw error;
    }
  }

  private async isAsRead(aside: string, file: MailFile): Promise<boolean> {
    const facts = await this.fs.facts(aside);
    if (!facts || isAsListed(facts, file)) return true;
    if (facts.sizeBytes !== file.sizeBytes) return false;
    // A server that renames by copying changes the time, so that every file would be put back and read again.
    this.renames = false;
    const { checksum, sizeBytes } = file;
    if (!checksum) return false;
    return this.fs.withFile(aside, 'read', (open) =>
      new Opened(this.fs, open, aside, sizeBytes).matches(checksum, sizeBytes),
    );
  }

  private async putBack(claimId: string, aside: string, place: string): Promise<void> {
    for (let turn = 0; ; turn++) {
      const moving = this.fs.moveNew(aside, candidateName(place, claimId, turn));
      if (await moving.then(() => true, tolerate('EEXIST'))) return;
    }
  }

  /** A handle that outlasts the removal shows an upload that began after the last look. */
  private async removeUnderName(file: MailFile): Promise<boolean> {
    const { fs } = this;
    const place = placeOf(this.root, file);
    const removeIfListed = async () => {
      const facts = await fs.facts(place);
      if (!isAsListed(facts, file)) return !facts;
      await fs.remove(place);
      return true;
    };
    const watching = fs.withFile(place, 'read', async (open) => {
      const look = () => open.facts().catch(ifRefused);
      const before = await look();
      if (!(await removeIfListed())) return false;
      const after = await look();
      if (before && after && versionOf(after) !== versionOf(before))
        this.obstacles.addLoss(file.path, 'a new upload began just as the earlier file was removed. Ask for it again');
      return true;
    });
    // Some servers do not remove a file that is open, or open it a second time.
    return (await watching.catch(ifRefused)) ?? removeIfListed();
  }
}

/** For `catch`: a refusal gives `undefined`. */
function ifRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}
