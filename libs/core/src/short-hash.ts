import { hash } from 'node:crypto';

/** The start of a SHA-256, at six bits a character. */
export function shortHash(data: string | Buffer, length: 6 | 12 | 14 | 22): string {
  return hash('sha256', data, 'base64url').slice(0, length);
}
