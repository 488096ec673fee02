import fs from 'node:fs';
import { LocalFileSystem } from '../folder/file-system';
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

describe('a mount point', () => {
  const here = usePlace('folder');

  /** Mounting takes privileges, so the folder is only said to be on another device. */
  class Mountable extends LocalFileSystem {
    mounted = true;
    async facts(path) {
      const facts = await super.facts(path);
      return this.mounted && path === `${here.root}/.` ? { ...facts, device: facts.device + 1 } : facts;
    }
  }

  test('is not used while it is bare and empty', async () => {
    const [files, record] = [new Mountable(here.root), memory()];
    const open = () => new RootFolder(files, here.settings, record);
    const folder = open();
    await folder.require();
    files.mounted = false;
    for (const each of [folder, open()]) await expect(each.require()).rejects.toThrow('Mount it again');
    files.mounted = true;
    await folder.require();

    files.mounted = false;
    fs.mkdirSync(`${here.root}/.millrace`);
    await folder.require();
    expect(await record.load()).toEqual({});
  });
});
