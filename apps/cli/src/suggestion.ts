import type * as config from '#config';

/** Loads `#config` only once a mistake has been made, since `--help` and `read` start faster without it. */
export function suggestion(written: string, known: string[]): string {
  return (require('#config') as typeof config).didYouMean(written, known);
}
