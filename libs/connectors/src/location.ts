import { posix } from 'node:path';

export type Place =
  | { kind: 'folder'; path: string; relativePath?: string }
  | { kind: 'sftp'; host: string; port: number; user: string; path: string }
  | { kind: 's3'; bucket: string; prefix: string; endpoint?: string };

export function folderPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

/** A prefix stands for a folder, so that `in` does not take in `invoices/`. */
export function keyPrefix(prefix: string): string {
  return prefix.replace(/^\/+/, '').replace(/(?<=[^/])$/, '/');
}

/** Where a place is at present, without any secret, such as `/srv/orders/inbox` or `sftp://user@host:22/path`. */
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

/**
 * What the store knows a place by. It is the location, except that a folder which was written as a relative path is known
 * by that path, such as `./inbox`, so that the project can be moved.
 */
export function identityOf(place: Place): string {
  return place.kind === 'folder' && place.relativePath !== undefined ? `./${place.relativePath}` : locationOf(place);
}

/** Where the place with this identity is at present. For a folder, that is its absolute path. */
export function locationOfIdentity(identity: string, projectFolder: string): string {
  return identity.startsWith('./') ? posix.resolve(projectFolder, identity) : identity;
}
