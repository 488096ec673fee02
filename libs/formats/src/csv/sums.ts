const [SPACE, PLUS, COMMA, MINUS, POINT, ZERO] = [0x20, 0x2b, 0x2c, 0x2d, 0x2e, 0x30];
const OPENING_BRACKET = 0x28;
const TRUE_MINUS = 0x2212;
/** They stand around a number or between its thousands. */
const IGNORED = new Set([..." \u00a0\u202f'’)$€£¥"].map((sign) => sign.charCodeAt(0)));
/** Of a unit or currency that stands apart, as in `EUR 5` and `5 kg`. */
const UNIT_LENGTH = 3;
const POWERS = Array.from({ length: 32 }, (_, exponent) => 10 ** exponent);

/**
 * Adds the number in a cell to `sums[at]` as read with a decimal point, and to `sums[at + 1]` as read with a decimal
 * comma, since `1,234` does not say which it has. False if it is no number. It runs on every cell, so it makes no string.
 */
export function addNumber(cell: string, sums: number[], at: number): boolean {
  const { length } = cell;
  let digits = 0;
  let whole = 0;
  let point = -1;
  let comma = -1;
  let sign = 1;
  if (length >= POWERS.length) return false;
  for (let index = 0; index < length; index++) {
    const code = cell.charCodeAt(index);
    if (code >= ZERO && code <= ZERO + 9) {
      whole = whole * 10 + (code - ZERO);
      digits++;
    } else if (code === POINT) point = digits;
    else if (code === COMMA) comma = digits;
    else if (code === MINUS || code === OPENING_BRACKET || code === TRUE_MINUS) {
      if (digits > 0 && index < length - 1) return false;
      sign = -1;
    } else if (code > 0x40 && code < 0x7b) {
      if (digits > 0 && length - index <= UNIT_LENGTH && cell.charCodeAt(index - 1) === SPACE) break;
      if (index > 0 || length <= UNIT_LENGTH || cell.charCodeAt(UNIT_LENGTH) !== SPACE) return false;
      index = UNIT_LENGTH;
    } else if (code !== PLUS && !IGNORED.has(code)) return false;
  }
  if (digits === 0) return false;
  sums[at] = (sums[at] as number) + (sign * whole) / (POWERS[point < 0 ? 0 : digits - point] as number);
  sums[at + 1] = (sums[at + 1] as number) + (sign * whole) / (POWERS[comma < 0 ? 0 : digits - comma] as number);
  return true;
}

/** Both readings of a cell's number, each with how far it may be from what it was rounded from. */
export function readingsOf(cell: string): { value: number; rounding: number }[] | undefined {
  const values = [0, 0];
  if (!addNumber(cell, values, 0)) return undefined;
  return [/\.(\d\d+)\D*$/, /,(\d\d+)\D*$/].map((decimals, reading) => {
    const places = decimals.exec(cell)?.[1]?.length;
    return { value: values[reading] as number, rounding: places ? 0.5 / 10 ** places : 0 };
  });
}
