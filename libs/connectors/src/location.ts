import { posix } from 'node:path';

export type Place =
  | { kind: 'folder'; path: string }
  | { kind: 'sftp'; host: string; port: number; user: string; path: string }
  | { kind: 's3'; bucket: string; prefix: string; endpoint?: string };

export function folderPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

/** A prefix stands for a folder, so that `in` does not take in `invoices/`. */
export function keyPrefix(prefix: string): string {
  return prefix.replace(/^\/+/, '').replace(/(?<=[^/])$/, '/');
}

/** A stable identity that holds no secret, such as `sftp://user@host:22/path`. */
export function locationOf(place: Place): string {
  switch (place.kind) {
    case 'folder':
      return folderPath(place.path);
    case 'sftp': {
      const path = posix.isAbsolute(place.path) ? place.path : `/~/${place.path}`;
      return `sftp://${place.user}@${place.host.toLowerCase()}:${place.port}${folderPath(path)}`;
    }
    case 's3': {
      const server = place.endpoint ? `${new URL(place.endpoint).host}/` : '';
      return `s3://${server}${place.bucket}/${keyPrefix(place.prefix)}`.replace(/\/$/, '');
    }
  }
}
