import { markedKindOf } from '../detection/raw-ends';
import type { CompletenessTest } from '../detection/sample';
import { endsWrapper } from '../detection/wrapper-ends';
import { endsValue } from '../json/completeness';
import { wrapperOfContent } from '../wrappers/lookup';
import { closesRoot } from '../xml/completeness';

export const endsKnownKind: CompletenessTest = (sample, fileName) => {
  const { head, tail, content } = sample;
  const wrapper = wrapperOfContent(head);
  if (wrapper) return endsWrapper(sample, wrapper);
  if (/^(\xef\xbb\xbf)?<\?xml\s/.test(head)) return closesRoot(sample);
  // Any other value may be the first of many lines.
  const isOneValue = /^(\[\s*\{|[[{]\s*\n)/.test(head);
  if (isOneValue && fileName.toLowerCase().endsWith('.json')) return endsValue(sample);
  return markedKindOf(head)?.isWhole(tail, content.sizeBytes) ?? false;
};
