import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { folderAt } from '../../testing/folder-at';

export const places = {
  async folder() {
    const home = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-folder-'));
    return {
      stop: () => fs.rmSync(home, { recursive: true }),
      place() {
        const root = fs.mkdtempSync(`${home}/place-`);
        return { ...folderAt(root), settings: { kind: 'folder', path: root } };
      },
    };
  },
};
