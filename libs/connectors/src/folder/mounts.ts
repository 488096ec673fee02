import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { posix } from 'node:path';

const LOCAL_TYPES = /^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|ramfs|overlay|rootfs)$/;
const MAX_LINKS = 40;

/** By mount point, whether it is on this machine's own disk or memory. */
export type Mounts = Map<string, boolean>;

export function parseMounts(table: string): Mounts {
  const unescape = (path: string) =>
    path.replace(/\\(\d{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  const rows = table.split('\n').map((line) => line.split(' '));
  return new Map(rows.flatMap(([, point, type = '']) => (point ? [[unescape(point), LOCAL_TYPES.test(type)]] : [])));
}

/** Only Linux has this table. Elsewhere nothing is known to be local. */
export function readMounts(): Mounts {
  try {
    return parseMounts(readFileSync('/proc/self/mounts', 'utf8'));
  } catch {
    return new Map();
  }
}

/** The innermost mount point on the way to a path without links, other than `/`. */
export function mountPointOf(realPath: string, mounts: Mounts): string | undefined {
  const points = [...mounts.keys()].filter((point) => `${realPath}/`.startsWith(`${point}/`));
  return points.sort((a, b) => a.length - b.length).at(-1);
}

/** The mount on the way to `path`, or below it, that may hang. It is found without touching such a mount. */
export function remoteMountOf(path: string, mounts: Mounts, links = 0): string | undefined {
  if (!mounts.get('/') || links > MAX_LINKS) return '/';
  const names = path.split('/').filter(Boolean);
  let reached = '';
  for (const [index, name] of names.entries()) {
    reached += `/${name}`;
    if (mounts.get(reached) === false) return reached;
    try {
      const stats = lstatSync(reached, { throwIfNoEntry: false });
      if (!stats) return undefined;
      if (!stats.isSymbolicLink()) continue;
      const target = posix.resolve(posix.dirname(reached), readlinkSync(reached), ...names.slice(index + 1));
      return remoteMountOf(target, mounts, links + 1);
    } catch {
      return undefined;
    }
  }
  return [...mounts].find(([point, isLocal]) => !isLocal && point.startsWith(`${reached}/`))?.[0];
}
