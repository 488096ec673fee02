import type { HeaderUse } from '#formats';

/** With the name of the member that follows, where that is plain to see. */
const HEADER = /\$header\b(?:\.(?:`([^`\\]+)`|([\w$\u0080-\uffff]+)))?/g;

/** What the expressions among these settings need of `$header`. Nothing if none uses it. */
export function headerUseOf(settings: object): HeaderUse | undefined {
  const names = new Set([...JSON.stringify(settings).matchAll(HEADER)].map(([, quoted, plain]) => quoted ?? plain));
  return names.size > 0 ? { needs: (name) => names.has(name) || names.has(undefined) } : undefined;
}
