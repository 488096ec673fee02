import type { CompletenessTest } from '../detection/sample';
import { isRaw, recordLength, recordsOf } from './layout';
import { endsLines } from './record-ends';
import type { FixedReadSettings } from './settings';

export function endsRecord(settings: FixedReadSettings): CompletenessTest | undefined {
  const records = recordsOf(settings);
  if (settings.trailer) return (sample) => sample.readsToEnd();
  // An item may get further records, and what is appended under the file's name would lack the header.
  if (settings.header || records.some(({ each }) => each)) return undefined;
  const all = records.flatMap(({ fields }) => fields);
  // Any byte of a packed or binary field may look like a line end.
  if (!endsLines(settings.newline) || all.some(isRaw)) return (sample) => sample.readsToEnd();
  const longest = Math.max(...records.map(({ fields }) => recordLength('record', fields, settings.length)));
  return ({ endsLine, lastLine }) => endsLine || lastLine.length >= longest;
}
