import { STATUS_CODES } from 'node:http';
import { getSystemErrorMap } from 'node:util';
import { ALERT_KINDS } from '#config';
import type { Trouble } from '#store';
import type { Alert } from './alert';

const SYSTEM_ERRORS = new Map([...getSystemErrorMap().values(), ['ENOTFOUND', 'no such host']]);
const KNOWN_PHRASES = /timed out|authentication methods failed|permission denied|no such file|access denied/i;

/** A receiver's answer may quote an item, and a file's name may hold its key. This keeps only words that are our own. */
function gistOf(error: string): string | undefined {
  const status = /^\d{3}\b/.exec(error)?.[0];
  if (status) return `The receiver answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const code = error.match(/\bE[A-Z_]+\b/g)?.find((word) => SYSTEM_ERRORS.has(word));
  if (code) return `The cause is ${code}: ${SYSTEM_ERRORS.get(code)}`;
  const phrase = KNOWN_PHRASES.exec(error)?.[0];
  return phrase && `The cause is: ${phrase.toLowerCase()}`;
}

/** Whether the cause was met before any item was read, or is Millrace's own wording. */
function isFreeOfItems({ kind, id }: Trouble): boolean {
  if (kind === 'problem') return /^problem:(source .*:(listing|taking a file|pruning the archive)|store:.*)$/.test(id);
  return ['late', 'unserved', 'stalled', 'full'].includes(kind);
}

/** A critical trouble of a kind that `on` does not list is a `problem`. Other warnings make no alert. */
export function alertOf(trouble: Trouble, route: string | undefined, nowMs: number): Alert | undefined {
  const { id, severity, label, what, cause, destination, since = new Date(nowMs).toISOString() } = trouble;
  const kind = ALERT_KINDS.find((one) => one === trouble.kind) ?? (severity === 'critical' ? 'problem' : undefined);
  const shown = cause && (isFreeOfItems(trouble) ? cause : gistOf(cause));
  return kind && { route, id, kind, label, what, cause: shown, destination, since };
}
