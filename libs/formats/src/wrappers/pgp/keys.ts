import { readFile } from 'node:fs/promises';
import { errorCode, errorText, UnavailableError } from '#core';
import type { Problem } from '#settings';
import { KEY_RULES, openpgp, type OpenPgp } from './library';
import { KEY_SETTINGS, type KeyFiles, type KeySetting } from './settings';

const NOTICE_MS = 30 * 86_400_000;
const ARMORED_KEY = /-----BEGIN PGP (\w+) KEY BLOCK-----[^]*?-----END PGP \1 KEY BLOCK-----/g;

const isPrivate = (setting: KeySetting) => setting === 'key' || setting === 'signWith';
const encrypts = (setting: KeySetting) => setting === 'key' || setting === 'to';

export const idText = (id: OpenPgp.KeyID) => id.toHex().toUpperCase();

/** Unlocking a key is slow by design, so it is done again only when its file has changed. */
const known = new Map<string, { bytes: Buffer; keys: Promise<OpenPgp.Key[]> }>();

/** The text of an error follows the name of the setting, and quotes nothing of the file. */
async function keysIn(path: string, setting: KeySetting, passphrases: string[] = []): Promise<OpenPgp.Key[]> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new Error(
      errorCode(error) === 'ENOENT'
        ? 'names no file on this machine. A relative path starts at the configuration'
        : `cannot be read (${String(errorCode(error))})`,
    );
  });
  const id = JSON.stringify([path, isPrivate(setting) && passphrases]);
  let entry = known.get(id);
  if (!entry?.bytes.equals(bytes)) {
    const unlock = (keys: OpenPgp.Key[]) => Promise.all(keys.map((key) => unlocked(key, passphrases)));
    known.set(id, (entry = { bytes, keys: isPrivate(setting) ? parsed(bytes).then(unlock) : parsed(bytes) }));
  }
  return entry.keys;
}

/** The library reads only the first of several armored blocks. */
async function parsed(bytes: Buffer): Promise<OpenPgp.Key[]> {
  const blocks = bytes.toString().match(ARMORED_KEY);
  try {
    if (!blocks) return await openpgp().readKeys({ binaryKeys: bytes });
    return (await Promise.all(blocks.map((armoredKeys) => openpgp().readKeys({ armoredKeys })))).flat();
  } catch {
    throw new Error(
      'holds no PGP key that can be read. Export it with "gpg --armor --export" or "--export-secret-keys"',
    );
  }
}

async function unlocked(key: OpenPgp.Key, passphrases: string[]): Promise<OpenPgp.Key> {
  const id = idText(key.getKeyID());
  if (!key.isPrivate()) throw new Error(`holds only the public part of key ${id}, and needs the private one`);
  if (key.isDecrypted()) return key;
  for (const passphrase of passphrases) {
    const open = await openpgp()
      .decryptKey({ privateKey: key, passphrase })
      .catch(() => undefined);
    if (open) return open;
  }
  throw new Error(
    `holds key ${id}, ${passphrases.length > 0 ? 'for which the passphrase is wrong' : 'which needs a passphrase'}`,
  );
}

/** Why a key cannot serve a setting at that time. */
async function faultAt(key: OpenPgp.Key, setting: KeySetting, timeMs: number): Promise<string | undefined> {
  const use = encrypts(setting) ? 'getEncryptionKey' : 'getSigningKey';
  try {
    await key[use](undefined, new Date(timeMs), undefined, { ...openpgp().config, ...KEY_RULES });
  } catch (error) {
    const cause = errorText(error).split(': ').at(-1) as string;
    if (/expired|revoked/.test(cause)) return cause.includes('expired') ? 'has expired' : 'is revoked';
    return `cannot ${encrypts(setting) ? 'encrypt' : 'sign'} (${cause})`;
  }
}

/** All keys of a setting. A file that cannot be used fails with an `UnavailableError`, as it is no message's fault. */
export async function keysOf(pgp: KeyFiles, setting: KeySetting): Promise<OpenPgp.Key[]> {
  const load = (path: string) =>
    keysIn(path, setting, pgp.passphrase).catch((error: unknown) => {
      throw new UnavailableError(`pgp.${setting} ${errorText(error)}`);
    });
  return (await Promise.all((pgp[setting] ?? []).map(load))).flat();
}

/** Those that can be used now, so that an expired key does not stop its successor. */
export async function validKeysOf(pgp: KeyFiles, setting: KeySetting): Promise<OpenPgp.Key[]> {
  const keys = await keysOf(pgp, setting);
  const faults = await Promise.all(keys.map((key) => faultAt(key, setting, Date.now())));
  const valid = keys.filter((_, at) => !faults[at]);
  if (!keys[0] || valid.length > 0) return valid;
  throw new UnavailableError(`pgp.${setting} holds key ${idText(keys[0].getKeyID())}, which ${faults[0]}`);
}

/** `isLapse` marks a problem that the mere passing of time can bring about. */
export type KeyProblem = Problem & { isLapse?: boolean };

/** The paths start within `pgp`. A key that cannot be used is only a warning while another of its setting can. */
export async function keyProblems(pgp: KeyFiles, nowMs = Date.now()): Promise<KeyProblem[]> {
  const problems: KeyProblem[] = [];
  for (const setting of KEY_SETTINGS) {
    const files = pgp[setting] ?? [];
    const unusable: KeyProblem[] = [];
    let hasValid = false;
    for (const [index, file] of files.entries()) {
      const path = files.length > 1 ? [setting, index] : [setting];
      const keys = await keysIn(file, setting, pgp.passphrase).catch((error: unknown) => {
        problems.push({ path, message: errorText(error) });
        return [];
      });
      for (const key of keys) {
        const holds = `holds key ${idText(key.getKeyID())}, which`;
        const fault = await faultAt(key, setting, nowMs);
        hasValid ||= !fault;
        if (fault) unusable.push({ path, message: `${holds} ${fault}`, isLapse: fault === 'has expired' });
        else if (await faultAt(key, setting, nowMs + NOTICE_MS))
          problems.push({ path, message: `${holds} expires within 30 days`, warning: true });
      }
    }
    problems.push(...unusable.map((problem) => ({ ...problem, warning: hasValid })));
  }
  return problems;
}
