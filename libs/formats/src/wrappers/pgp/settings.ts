import { resolve } from 'node:path';
import { z } from 'zod';
import { localPath, text } from '#settings';

const oneOrMore = (one: z.ZodType<string, string>) =>
  z.union([one.transform((only) => [only]), z.array(one).min(1)]).optional();

const passphrase = oneOrMore(text).describe('Unlocks the private key. With a list, each key tries each.');

export const pgpReading = z
  .strictObject({
    key: oneOrMore(localPath).describe(
      'A file with your private key, or a list of them. A message must be encrypted to one.',
    ),
    passphrase,
    signedBy: oneOrMore(localPath).describe(
      "A file with the sender's public key, or a list of them. A message must be signed by one.",
    ),
  })
  .refine(({ key, signedBy }) => key ?? signedBy, 'needs key, signedBy or both')
  .refine(({ key, passphrase }) => key ?? !passphrase, { path: ['passphrase'], error: 'needs a key to unlock' });

export const pgpWriting = z
  .strictObject({
    to: oneOrMore(localPath).describe("A file with the receiver's public key, or a list of them. Each can decrypt."),
    signWith: oneOrMore(localPath).describe('A file with your private key, or a list of them. Each signs.'),
    passphrase,
    armor: z.boolean().default(false).describe('Writes text (`.asc`) instead of binary (`.pgp`).'),
  })
  .refine(({ to, signWith }) => to ?? signWith, 'needs to, signWith or both')
  .refine(({ signWith, passphrase }) => signWith ?? !passphrase, {
    path: ['passphrase'],
    error: 'needs signWith, whose key it unlocks',
  });

export type PgpReading = z.output<typeof pgpReading>;
export type PgpWriting = z.output<typeof pgpWriting>;

export const KEY_SETTINGS = ['key', 'signedBy', 'to', 'signWith'] as const;
export type KeySetting = (typeof KEY_SETTINGS)[number];
export type KeyFiles = Partial<Record<KeySetting | 'passphrase', string[]>>;

/** A copy of a `read` or `write` in which the paths of the keys are absolute. */
export function withKeyPaths<Settings extends { pgp?: KeyFiles }>(settings: Settings, folder: string): Settings {
  if (!settings.pgp) return settings;
  const pgp = { ...settings.pgp };
  for (const name of KEY_SETTINGS) pgp[name] &&= pgp[name].map((path) => resolve(folder, path));
  return { ...settings, pgp };
}

/** A `write` as the store may keep it. Keys and passphrases are taken from the configuration at each delivery. */
export function withoutKeys<Settings extends { pgp?: PgpWriting }>(write: Settings): Settings {
  return write.pgp ? { ...write, pgp: { armor: write.pgp.armor } } : write;
}
