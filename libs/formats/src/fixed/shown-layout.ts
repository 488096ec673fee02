import { ItemError } from '#core';
import { totalWidth, type Charset } from './layout';
import type { Field } from './settings';
import { expander, type Expanded } from './variable-groups';

/** Between the offsets in one record and those in the full layout. Each is undefined where the other has no such byte. */
export interface ShownLayout {
  length: number;
  inRecord(offset: number): number | undefined;
  inLayout(offset: number): number | undefined;
}

/** For showing the record that `bytes` start with. Gives undefined where its counts do not tell its length. */
export function shownLayout(fields: Field[], charset: Charset): (bytes: Buffer) => ShownLayout | undefined {
  const expand = expander(fields, charset);
  const length = totalWidth(fields);
  const whole = layoutOf({ length, stretches: [{ offset: 0, from: 0, width: length }] });
  return (bytes) => {
    try {
      return expand ? layoutOf(expand(bytes, 0, bytes.length)) : whole;
    } catch (error) {
      if (error instanceof ItemError) return undefined;
      throw error;
    }
  };
}

function layoutOf({ length, stretches }: Omit<Expanded, 'full'>): ShownLayout {
  const convert = (source: 'offset' | 'from', target: 'offset' | 'from') => (at: number) => {
    const stretch = stretches.find((one) => at >= one[source] && at < one[source] + one.width);
    return stretch && stretch[target] + at - stretch[source];
  };
  return { length, inRecord: convert('offset', 'from'), inLayout: convert('from', 'offset') };
}
