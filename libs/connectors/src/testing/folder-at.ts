import fs from 'node:fs';
import path from 'node:path';

/** A folder as a partner sees it. */
export function folderAt(root) {
  const at = (name) => path.join(root, name);
  return {
    root,
    put(name, content) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
    },
    get: (name) => fs.readFileSync(at(name)),
    remove: (name) => fs.rmSync(at(name)),
    names: () =>
      (fs.readdirSync(root, { recursive: true }) as string[]).filter((name) => fs.lstatSync(at(name)).isFile()).sort(),
  };
}
