import { decimalValue, ItemError, toDecimal, UsageError, type Value } from '#core';

interface NumberType {
  type: 'decimal' | 'integer';
  decimal?: string | undefined;
  group?: string | undefined;
}

/** What a number shows of its writer's notation, where no setting names it. */
export type Evidence = 'decimal comma' | 'decimal point' | 'point before three digits';

/** Spaces and apostrophes are never a decimal mark. */
const PLAIN_GROUPS = " \u00a0\u2009\u202f'\u2019";
const COMMA_BEFORE_THREE = /^[+-]?(?!0,)\d{1,3},\d{3}(?:e[+-]?\d+)?-?$/i;
const POINT_BEFORE_THREE = /^[+-]?[1-9]\d{0,2}\.\d{3}-?$/;
/** `12,-` is a price without cents, and `1.10.100` is a version. */
const NO_COMMA_NUMBER = /,(?!\d)|\.\d\d\./;
/** Not the cent's, which would change the unit. */
const CURRENCY_SIGN = /^([(+\u2212-]?)(?!¢)\p{Sc}\s?|\s?(?!¢)\p{Sc}(?=[)-]?$)/u;
const FULL_WIDTH = /[\uff08-\uff19]/g;

export const AMBIGUOUS = 'is ambiguous: the mark may start decimals or separate thousands';
export const SET_DECIMAL = "decimal to the decimal mark, ',' or '.'";

/** Digits in groups of three, or of two before the last three, as in India. */
function groupedDigits(group: string): RegExp {
  const groups = [PLAIN_GROUPS, group].map((marks) => {
    const mark = `[${marks.replace(/[\\\]^-]/g, '\\$&')}]`;
    return `(?:${mark}\\d{3})+|(?:${mark}\\d{2})+${mark}\\d{3}`;
  });
  return new RegExp(`^[+-]?[1-9]\\d{0,2}(?:${groups.join('|')})(?!\\d)`);
}

function notation(point: string, group = point === '.' ? ',' : '.'): (text: string) => string | undefined {
  const grouped = groupedDigits(group);
  return (written) => {
    const whole = grouped.exec(written)?.[0];
    const text = whole ? whole.replace(/[^\d+-]/g, '') + written.slice(whole.length) : written;
    if (point === '.') return toDecimal(text);
    return text.includes('.') ? undefined : toDecimal(text.replace(',', '.'));
  };
}

function withPlainSign(text: string): string {
  if (text.startsWith('(') && text.endsWith(')')) return `-${text.slice(1, -1)}`;
  return text.startsWith('\u2212') ? `-${text.slice(1)}` : text;
}

/** Whether the settings name the decimal mark. */
export function isSettled({ decimal, group }: NumberType): boolean {
  return decimal !== undefined || group === ',' || group === '.';
}

/** Reads numbers as people and ERP systems write them, exactly. A value that is already a number has no notation. */
export function numberParser(
  { type, decimal, group }: NumberType,
  notice: (evidence: Evidence, text: string) => void,
  noticeCurrency?: (sign: string) => void,
): (text: string, value: Value) => Value {
  const point = decimal ?? (group === '.' ? ',' : '.');
  if (group === point || /[\d+-]/.test(group ?? ''))
    throw new UsageError('group cannot be the decimal mark, a digit or a sign');
  const hasMark = isSettled({ type, decimal, group });
  const [usual, withComma] = [notation(point, group), notation(',', group)];
  const settings = type === 'integer' ? "group to the mark between thousands, ',' or '.'" : SET_DECIMAL;

  function parse(written: string, isMoney = false): string | undefined {
    const text = withPlainSign(written);
    if (hasMark) return usual(text);
    const hasComma = text.includes(',');
    const isDoubtful = !group && (hasComma ? COMMA_BEFORE_THREE : POINT_BEFORE_THREE).test(text);
    if (isDoubtful) {
      if (hasComma || isMoney || type === 'integer') throw new ItemError(`${AMBIGUOUS}. Set ${settings}`);
      notice('point before three digits', written);
    }
    let number = usual(text);
    if (number !== undefined && !isDoubtful && text.includes('.')) notice('decimal point', written);
    if (number !== undefined || NO_COMMA_NUMBER.test(text)) return number;
    number = withComma(text);
    if (number !== undefined) notice('decimal comma', written);
    return number;
  }

  function parseUnusual(written: string): string | undefined {
    const text = written.replace(FULL_WIDTH, (wide) => wide.normalize('NFKC'));
    const sign = CURRENCY_SIGN.test(text) ? /\p{Sc}/u.exec(text)?.[0] : undefined;
    const number = parse(text.replace(CURRENCY_SIGN, '$1'), sign !== undefined);
    if (sign && number !== undefined) noticeCurrency?.(sign);
    return number;
  }

  return (text, value) => {
    const number = typeof value === 'string' ? (parse(text) ?? parseUnusual(text)) : toDecimal(value);
    if (number === undefined) {
      const advice =
        hasMark && /[.,]/.test(text)
          ? ` with '${point}' as its decimal mark. If that is the wrong mark, set ${settings}`
          : '';
      throw new ItemError(`is not a number${advice}`);
    }
    if (type === 'integer' && number.includes('.')) throw new ItemError('is not a whole number');
    return decimalValue(number);
  };
}
