import { compareNumbers, decimalValue, ExactNumber, isNumber, ItemError, MAX_DECIMAL_DIGITS } from '#core';
import { nearestDouble, parseNumber, toDecimal, type Fields, type Numeric } from '#core';
import { replacing, type Definition, type Focus, type Implementation } from '../definitions';
import { approximate, arithmetic, checkNumber, type Found } from '../operators';
import { divide, isNegative, negate, power, round, squareRoot, sum } from './arithmetic';
import { CEILING, decimalOf, FLOOR, HALF_EVEN, HALF_UP, numberOf, tooManyDigits, unitsAt, type Rounding } from './long';
import { formatInteger, formatNumber } from './pictures';

type Compute = (this: Focus, number: Numeric, second: Found, third: Found) => Found;

/** JSONata checks no signature for a partial application, so the type is checked here too. */
function ofNumber(name: string, compute: Compute): Implementation {
  const label = `$${name}`;
  return function (number, second, third) {
    checkNumber(label, number);
    return number === undefined ? undefined : compute.call(this, number, second, third);
  };
}

const onNumber = (name: string, compute: Compute, model?: string) =>
  replacing(name, () => ofNumber(name, compute), model);

function onList(name: string, compute: (numbers: Numeric[]) => Found): [string, Definition] {
  return replacing(name, () => (list) => {
    if (list === undefined) return undefined;
    if (!Array.isArray(list) || !list.every(isNumber)) throw new ItemError(`$${name} needs a list of numbers`);
    return compute(list);
  });
}

const extreme = (direction: number) => (numbers: Numeric[]) =>
  numbers.length === 0 ? undefined : numbers.reduce((a, b) => (direction * compareNumbers(b, a) > 0 ? b : a));

const roundingBy =
  (rounding: Rounding): Compute =>
  (number, places = 0) => {
    if (!Number.isInteger(places)) throw new ItemError('the places to round to must be a whole number');
    return round(number, places as number, rounding);
  };

const DECIMAL_TEXT = /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const OTHER_BASE_TEXT = /^0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i;

const toNumber = (original: Implementation): Implementation =>
  function (value) {
    if (typeof value !== 'string') return value instanceof ExactNumber ? value : original.call(this, value);
    if (DECIMAL_TEXT.test(value)) {
      if (value.length <= 15 && !/e/i.test(value)) return Number(value);
      const decimal = toDecimal(value);
      if (decimal !== undefined) return decimalValue(decimal);
      return parseNumber(value.replace(/^(-?)0+(?=\d)/, '$1'));
    }
    if (!OTHER_BASE_TEXT.test(value)) throw new ItemError(`Unable to cast value to a number: ${JSON.stringify(value)}`);
    if (value.length > 4 * MAX_DECIMAL_DIGITS) throw tooManyDigits();
    return numberOf({ units: BigInt(value), scale: 0 });
  };

const parseInteger = (original: Implementation): Implementation =>
  function (text, picture) {
    const number = original.call(this, text, picture);
    if (typeof text !== 'string') return number;
    // Under a picture of digits, JSONata would stop at the first other character, and give what came before it.
    const [layout = '', modifier] = (picture as string).split(';');
    if (!/\d/.test(layout) && Number.isSafeInteger(number)) return number;
    // The signs in a picture of digits separate groups.
    const signs = new Set(layout);
    const cardinal = modifier?.startsWith('o') ? text.replace(/(?:st|nd|rd|th)$/, '') : text;
    const digits = cardinal.replace(/[^\d]/g, (sign, at) => (signs.has(sign) && at > 0 ? '' : sign));
    const decimal = /^\s*[+-]?\d+\s*$/.test(digits) ? toDecimal(digits) : undefined;
    if (decimal === undefined) throw new ItemError(`${JSON.stringify(text)} is not a whole number of that picture`);
    return decimalValue(decimal);
  };

const formatBase = (original: Implementation) =>
  ofNumber('formatBase', function (number, radix = 10) {
    // Fails for a radix that is not valid.
    original.call(this, 0, approximate(radix));
    const whole = unitsAt(decimalOf(round(number, 0, HALF_EVEN)), 0);
    return whole.toString(nearestDouble(round(radix as Numeric, 0, HALF_EVEN)));
  });

const formatting = (name: string, format: typeof formatNumber) =>
  replacing(name, (original) =>
    ofNumber(name, (number, picture, options) =>
      format(original as never, number, picture as string, options as Fields | undefined),
    ),
  );

const sort = (original: Implementation): Implementation =>
  function (list, comparator) {
    const numbers = comparator === undefined && Array.isArray(list) && list.length > 1 && list.every(isNumber);
    return numbers ? list.toSorted(compareNumbers) : original.call(this, list, comparator);
  };

/** JSONata's functions of numbers, in exact decimals, and `$roundHalfUp`. */
export const NUMBER_FUNCTIONS: [string, Definition][] = [
  replacing('number', toNumber),
  onNumber('abs', (number) => (isNegative(number) ? negate(number) : number)),
  onNumber('floor', (number) => round(number, 0, FLOOR)),
  onNumber('ceil', (number) => round(number, 0, CEILING)),
  onNumber('round', roundingBy(HALF_EVEN)),
  onNumber('roundHalfUp', roundingBy(HALF_UP), 'round'),
  onNumber('sqrt', squareRoot),
  replacing('power', () => arithmetic('$power', power)),
  onList('sum', sum),
  onList('average', (numbers) => (numbers.length === 0 ? undefined : divide(sum(numbers), numbers.length))),
  onList('max', extreme(1)),
  onList('min', extreme(-1)),
  replacing('sort', sort),
  replacing('parseInteger', parseInteger),
  replacing('formatBase', formatBase),
  formatting('formatNumber', formatNumber),
  formatting('formatInteger', formatInteger),
];
