import type { CompletenessTest } from '../detection/sample';

/** The last segment of an interchange, with the same terminator before and after it. */
const EDI_TRAILER = /([^\w ])\s*(?:IEA|UNZ)([^\w\s])\d+\2[^]{1,40}?\1\s*$/;

export const endsInterchange: CompletenessTest = (sample) =>
  EDI_TRAILER.test(sample.tail.slice(-200)) || (!/[A-Z\d]$/.test(sample.tail) && sample.readsToEnd());
