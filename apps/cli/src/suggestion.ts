import type * as settings from '#settings';

/** Loads `#settings` only once a mistake has been made, since `--help` starts faster without it. */
export function suggestion(written: string, known: string[]): string {
  return (require('#settings') as typeof settings).didYouMean(written, known);
}
