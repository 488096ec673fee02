import { addDecimals, ItemError, toDecimal, type Value } from '#core';
import { shown } from './key-text';

/** What the result of `source` adds to a total, as an exact decimal. A list adds its elements, and a blank nothing. */
export function shareOfTotal(value: Value, source: string): string {
  if (Array.isArray(value)) return value.map((element) => shareOfTotal(element, source)).reduce(addDecimals, '0');
  const decimal = toDecimal(value);
  if (decimal !== undefined) return decimal;
  if (value === null || (typeof value === 'string' && value.trim() === '')) return '0';
  throw new ItemError(`${source} gives ${shown(value)}, which is not a number. read.types converts other notations`);
}
