import { decimalValue, ItemError, toDecimal, UsageError, type Value } from '#core';

interface NumberType {
  type: 'decimal' | 'integer';
  decimal?: string | undefined;
  group?: string | undefined;
}

/** Spaces and apostrophes are never a decimal mark. */
const PLAIN_GROUPS = " \u00a0\u202f'\u2019";

/** Digits in groups of three, or of two before the last three, as in India. */
function groupedDigits(marks: string): RegExp {
  const mark = `[${marks.replace(/[\\\]^-]/g, '\\$&')}]`;
  return new RegExp(`^[+-]?[1-9]\\d{0,2}(?:(?:${mark}\\d{3})+|(?:${mark}\\d{2})+${mark}\\d{3})(?!\\d)`);
}

/** Reads numbers as people and ERP systems write them, exactly. A value that is already a number has no notation. */
export function numberParser({ type, decimal, group }: NumberType): (text: string, value: Value) => Value {
  const point = decimal ?? (group === '.' ? ',' : '.');
  if (group === point || /[\d+-]/.test(group ?? ''))
    throw new UsageError('group cannot be the decimal mark, a digit or a sign');
  const grouped = groupedDigits(PLAIN_GROUPS + (group ?? (point === '.' ? ',' : '.')));
  const unsettled = decimal === undefined && group !== ',' && group !== '.';
  const ambiguous = type === 'integer' ? /^[+-]?[1-9]\d{0,2}[.,]\d{3}-?$/ : /^[+-]?[1-9]\d{0,2},\d{3}-?$/;
  const settings =
    type === 'integer' ? "group to the mark between thousands, ',' or '.'" : "decimal to the decimal mark, ',' or '.'";

  function parse(written: string): string | undefined {
    let text = written;
    if (text.startsWith('(') && text.endsWith(')')) text = `-${text.slice(1, -1)}`;
    else if (text.startsWith('\u2212')) text = `-${text.slice(1)}`;
    if (unsettled && !group && ambiguous.test(text)) {
      throw new ItemError(`is ambiguous: the mark may start decimals or separate thousands. Set ${settings}`);
    }
    const whole = grouped.exec(text)?.[0];
    if (whole) text = whole.replace(/[^\d+-]/g, '') + text.slice(whole.length);
    if (point === '.') return toDecimal(text);
    return text.includes('.') ? undefined : toDecimal(text.replace(',', '.'));
  }

  return (text, value) => {
    const number = typeof value === 'string' ? parse(text) : toDecimal(value);
    if (number === undefined) {
      const advice = /[.,]/.test(text)
        ? ` with '${point}' as its decimal mark. If that is the wrong mark, set ${settings}`
        : '';
      throw new ItemError(`is not a number${advice}`);
    }
    if (type === 'integer' && number.includes('.')) throw new ItemError('is not a whole number');
    return decimalValue(number);
  };
}
