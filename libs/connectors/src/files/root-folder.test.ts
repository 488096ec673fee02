import fs from 'node:fs';
import { LocalFileSystem } from '../folder/file-system';
import { mountPointOf, parseMounts } from '../folder/mounts';
import { SftpFileSystem } from '../sftp/file-system';
import { usePlace } from '../testing/places';
import { RootFolder } from './root-folder';

function memory() {
  let kept;
  return { load: async () => kept, save: async (use) => void (kept = use) };
}

describe.each(['folder', 'sftp'])('%s', (kind) => {
  const here = usePlace(kind);

  test('a folder is created at its first use only, and works again once it is back', async () => {
    const [path, record] = [`${here.root}/share/in`, memory()];
    const files = here.closeLater(kind === 'sftp' ? new SftpFileSystem(here.settings) : new LocalFileSystem(path));
    const open = () => new RootFolder(files, { ...here.settings, path }, record);
    const folder = open();
    await folder.require();
    fs.rmdirSync(path);
    for (const each of [folder, open()]) await expect(each.require()).rejects.toThrow(/share\/in is missing.*Mount it/);
    expect(fs.existsSync(path)).toBe(false);
    fs.mkdirSync(path);
    await folder.require();
  });
});

describe('a mount', () => {
  const here = usePlace('folder');

  /** Mounting takes privileges, so a mount is only said to be there. */
  class Mountable extends LocalFileSystem {
    mountPoint;
    hasOwnDevice = false;
    async facts(path) {
      const facts = await super.facts(path);
      if (!this.mountPoint || !path.endsWith('/.')) return facts;
      return { ...facts, inode: 2, device: facts.device + Number(this.hasOwnDevice) };
    }
    async locate(folder) {
      const place = await super.locate(folder);
      return this.mountPoint && !this.hasOwnDevice ? { ...place, mountPoint: this.mountPoint } : place;
    }
  }

  test.each([
    ['on the folder, where only its device shows that', 'share/in', true],
    ['that binds a folder of the same disk', 'share/in', false],
    ['above the folder', 'share', false],
  ])('%s: the folder is not used while it is bare and empty', async (_, point, hasOwnDevice) => {
    const [path, mountPoint] = ['share/in', point].map((each) => `${fs.realpathSync(here.root)}/${each}`);
    fs.mkdirSync(path, { recursive: true });
    const [files, record] = [Object.assign(new Mountable(path), { mountPoint, hasOwnDevice }), memory()];
    const open = (at = path) => new RootFolder(files, { ...here.settings, path: at }, record);
    const folder = open();
    await folder.require();
    files.mountPoint = undefined;
    for (const each of [folder, open()]) await expect(each.require()).rejects.toThrow('Mount it again');
    files.mountPoint = mountPoint;
    await folder.require();

    files.mountPoint = undefined;
    fs.mkdirSync(`${path}/.millrace`);
    await folder.require();
    expect((await record.load()).mountPoint).not.toBe(mountPoint);

    await record.save({ mountPoint });
    fs.mkdirSync(`${here.root}/moved`);
    await open(`${here.root}/moved`).require();
  });

  test('is the innermost on the way to a folder', () => {
    const mounts = parseMounts('a / ext4\nb /mnt/in nfs\nc /mnt tmpfs\nd /mnt/inbox/old ext4');
    const points = ['/mnt/in', '/mnt/in/a', '/mnt/inbox', '/srv'].map((path) => mountPointOf(path, mounts));
    expect(points).toEqual(['/mnt/in', '/mnt/in', '/mnt', undefined]);
  });
});
