import { posix } from 'node:path';
import type { Place, TransportSettings } from './connector';
import { localFolder } from './folder/connector';
import { partOf } from './lookup';

/** Where a place is at present, without any secret, such as `/srv/orders/inbox` or `sftp://user@host:22/path`. */
export function locationOf(place: Place): string {
  return partOf(place, 'places').location(place);
}

/**
 * What the store knows a place by. It is the location, except that a folder which was written as a relative path is known
 * by that path, such as `./inbox`, so that the project can be moved.
 */
export function identityOf(place: Place): string {
  return partOf(place, 'places').identity?.(place) ?? locationOf(place);
}

/** Where the place with this identity is at present. For a folder, that is its absolute path. */
export function locationOfIdentity(identity: string, projectFolder: string): string {
  return identity.startsWith('./') ? posix.resolve(projectFolder, identity) : identity;
}

/** The place of a mailbox that its route no longer has, from what a claim stored. `others` are the route's present ones. */
export function formerPlace(
  { identity, server }: { identity: string; server?: TransportSettings },
  projectFolder: string,
  others: TransportSettings[],
): Place | undefined {
  if (!server) return localFolder(identity, projectFolder);
  const use = partOf(server, 'mailbox');
  const ofItsKind = others.filter(({ kind }) => kind === server.kind);
  return use.restore ? use.restore(server, projectFolder, ofItsKind) : server;
}
