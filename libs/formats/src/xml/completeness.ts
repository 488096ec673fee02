import type { CompletenessTest, Sample } from '../detection/sample';

const XML_ROOT = /^[^<]*(?:(?:<\?[^]*?\?>|<!--[^]*?-->)\s*)*<([^\s<>/!?]+)/;

export function closesRoot({ head, tail }: Sample): boolean {
  const root = XML_ROOT.exec(head)?.[1];
  const isNested = head.split(`<${root}`).filter((rest) => /^[\s>/]/.test(rest)).length > 1;
  return root !== undefined && !isNested && tail.trimEnd().endsWith(`</${root}>`);
}

export const endsDocument: CompletenessTest = (sample) =>
  closesRoot(sample) || (sample.tail.trimEnd().endsWith('>') && sample.readsToEnd());
