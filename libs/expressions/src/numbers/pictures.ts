// JSONata lays out only doubles. For any other number it lays out a power of ten of the same size, into whose zeros the
// real digits are then put, so that every picture means just what it means to JSONata.
import { ItemError, significantDigits, type Fields, type Numeric } from '#core';
import { isNegative, multiply, round } from './arithmetic';
import { FLOOR, HALF_EVEN } from './long';

const DEFAULT_SIGNS = {
  'decimal-separator': '.',
  'exponent-separator': 'e',
  'pattern-separator': ';',
  'zero-digit': '0',
  digit: '#',
  percent: '%',
  'per-mille': '\u2030',
};

/** Keeps JSONata from multiplying by 100 or 1,000, which it would do in doubles. */
const UNSCALED = { percent: '\0', 'per-mille': '\0' };

/** The power of ten whose 1 stands where the number's first digit does. */
function modelOf(number: Numeric): number {
  const { negative, digits, magnitude } = significantDigits(number);
  const model = digits === '' ? 0 : Number(`${negative ? '-' : ''}1e${magnitude - 1}`);
  if (Math.abs(magnitude) > 300) throw new ItemError('a number of more than 300 digits cannot be put into a picture');
  return model;
}

/** Puts the number's digits in the place of the model's, from its 1 on. `zero` is the code of the digit 0. */
function filled(layout: string, number: Numeric, zero: number): string {
  const { digits } = significantDigits(number);
  let used = 0;
  return layout.replace(/[^]/g, (character) => {
    const digit = character.charCodeAt(0) - zero;
    const isPlace = digit === 1 || (digit === 0 && used > 0);
    return isPlace && used < digits.length ? String.fromCharCode(zero + Number(digits[used++])) : character;
  });
}

type FormatNumber = (number: number, picture: string, options?: Fields) => string;

/** `$formatNumber`, which rounds half to even. `original` is JSONata's. */
export function formatNumber(original: FormatNumber, number: Numeric, picture: string, options?: Fields): string {
  if (typeof number === 'number' && !options && !/[%\u2030]/.test(picture)) return original(number, picture);
  // Fails for a picture that is not valid.
  original(0, picture, options);
  const signs = { ...DEFAULT_SIGNS, ...options };
  const zero = signs['zero-digit'].charCodeAt(0);
  const isDigit = (sign = '') => sign.charCodeAt(0) >= zero && sign.charCodeAt(0) <= zero + 9;
  const isPlace = (sign: string) => isDigit(sign) || sign === signs.digit;

  const pictures = picture.split(signs['pattern-separator']);
  const chosen = isNegative(number) ? pictures.length - 1 : 0;
  const written = pictures[chosen] as string;
  const characters = written.split('');
  const first = characters.findIndex(isPlace);
  const exponent = characters.findIndex(
    (sign, at) => at > first && sign === signs['exponent-separator'] && isDigit(characters[at + 1]),
  );
  const mantissa = exponent < 0 ? characters : characters.slice(0, exponent);
  const point = mantissa.includes(signs['decimal-separator']) ? mantissa.indexOf(signs['decimal-separator']) : Infinity;
  const decimals = [...mantissa.keys()].filter((at) => at > point && isPlace(mantissa[at] as string));

  const factor = written.includes(signs.percent) ? 100 : written.includes(signs['per-mille']) ? 1000 : 1;
  const scaled = multiply(number, factor);
  const wholeDigits = mantissa.slice(0, point).filter(isDigit).length;
  // How far an exponent moves the point to the left.
  const shiftOf = (value: Numeric) => (exponent < 0 ? 0 : significantDigits(value).magnitude - wholeDigits);
  const places = exponent >= 0 && wholeDigits + decimals.length === 0 ? 1 : decimals.length;
  const result = round(scaled, places - shiftOf(scaled), HALF_EVEN);

  // The model has zeros for decimals, which an optional digit would not show.
  const { digits, magnitude } = significantDigits(result);
  const shown = digits === '' ? 0 : Math.max(digits.length - magnitude + shiftOf(result), 0);
  for (const at of decimals.slice(0, shown)) characters[at] = signs['zero-digit'];
  pictures[chosen] = characters.join('');
  const model = modelOf(result) || (isNegative(number) ? -Number.MIN_VALUE : 0);
  return filled(original(model, pictures.join(signs['pattern-separator']), { ...options, ...UNSCALED }), result, zero);
}

/** `$formatInteger`, which drops decimals as `$floor` does. `original` is JSONata's. */
export function formatInteger(original: FormatNumber, number: Numeric, picture: string): string {
  const whole = round(number, 0, FLOOR);
  if (Number.isSafeInteger(whole)) return original(whole as number, picture);
  if (!/^[^;]*\d$/.test(picture))
    throw new ItemError('a number of over 15 digits needs a picture of digits, such as 0');
  return filled(original(modelOf(whole), picture), whole, '0'.charCodeAt(0));
}
