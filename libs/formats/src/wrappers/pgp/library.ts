import type * as OpenPgp from 'openpgp' with { 'resolution-mode': 'import' };

export type { OpenPgp };

export const openpgp = () => require('openpgp') as typeof OpenPgp;

/** Keys that were made with Bouncy Castle often do not say what they are for. */
export const KEY_RULES = { allowMissingKeyFlags: true };

/** How far the clock of whoever made a key or a signature may be ahead. */
export const CLOCK_SKEW_MS = 3_600_000;
