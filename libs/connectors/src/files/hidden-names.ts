// The names that files have while they are staged. Each holds the tag of a delivery, and most the number of an attempt.

const NAME = /^\.millrace-(\w+)-(\d+)(-witness)?\.tmp$/;

export function stagedName(tag: string, attempt: number): string {
  return `.millrace-${tag}-${attempt}.tmp`;
}

/** See `FileRecord.witness`. `tag` is that of the first delivery that is staged with it. */
export function witnessName(tag: string, attempt: number): string {
  return `.millrace-${tag}-${attempt}-witness.tmp`;
}

export function stagedMarkerName(tag: string): string {
  return `.millrace-${tag}-marker.tmp`;
}

export function parseHiddenName(name: string): { tag: string; attempt: number; isWitness: boolean } | undefined {
  const [, tag, attempt, witness] = NAME.exec(name) ?? [];
  return tag === undefined ? undefined : { tag, attempt: Number(attempt), isWitness: witness !== undefined };
}

/** What a worker renames a staged file to, to take it from an earlier worker: `x.tmp`, `x.1.tmp`, `x.2.tmp` and so on. */
export function takenName(hidden: string): string {
  return hidden.replace(/(?:\.(\d+))?(?:\.tmp)?$/, (_, turn = '0') => `.${Number(turn) + 1}.tmp`);
}
