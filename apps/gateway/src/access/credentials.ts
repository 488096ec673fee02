import { createHmac } from 'node:crypto';
import { z } from 'zod';
import type { Caller, Config } from '#config';
import { secretMatcher } from '#http';
import { userOf, type Identity, type User } from './users';

/**
 * A browser adds the `cookie` to links and shares it with every port of the host, so that only reads. The `key` is sent
 * like a token by the page that signed in, and also acts.
 */
export type CredentialKind = 'cookie' | 'key';

export interface Session {
  id: string;
  identity: Identity;
  caller: Caller;
}

const FORM = /^(\w+)\.([\w-]+)\.([\w-]+)$/;
const IdentitySchema = z.object({ name: z.string(), groups: z.array(z.string()).optional() });

function signature(kind: CredentialKind, id: string, identityText: string, { caller, secret }: User): string {
  const signed = [kind, id, identityText, caller.role, caller.routes?.toSorted()];
  return createHmac('sha256', secret).update(JSON.stringify(signed)).digest('base64url');
}

function parseIdentity(text: string): Identity | undefined {
  try {
    return IdentitySchema.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
  } catch {
    return undefined;
  }
}

/**
 * A session's id and identity, signed with the user's secret together with the user's rights. So the store holds nothing
 * that lets anyone in, and a change of token, role or routes ends the user's sessions.
 */
export function credential(kind: CredentialKind, id: string, identity: Identity, user: User): string {
  const identityText = Buffer.from(JSON.stringify(identity)).toString('base64url');
  return `${id}.${signature(kind, id, identityText, user)}.${identityText}`;
}

/** The session of a credential whose signature holds, whether or not it is live. */
export function sessionOf(server: Config['server'], kind: CredentialKind, text: string): Session | undefined {
  const [, id, given = '', identityText = ''] = FORM.exec(text) ?? [];
  const identity = id === undefined ? undefined : parseIdentity(identityText);
  const user = identity && userOf(server, identity);
  if (!id || !user || !secretMatcher(signature(kind, id, identityText, user))(given)) return undefined;
  return { id, identity, caller: user.caller };
}
