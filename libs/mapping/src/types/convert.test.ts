import fc from 'fast-check';
import { ExactNumber, toDecimal } from '#core';
import { compileTypes } from './convert';

const convert = (type, a) => compileTypes({ a: type })({ a }).a;
const decimal = { type: 'decimal' };
const german = { type: 'decimal', decimal: ',', group: '.' };
const integer = { type: 'integer' };
const date = (format) => ({ type: 'date', format });

test.each([
  [decimal, ' 0012.500- ', -12.5],
  [decimal, '(1,234.50)', -1234.5],
  [decimal, "1'234", 1234],
  [decimal, '12,34,567.5', 1234567.5],
  [decimal, ' ', null],
  [decimal, '€12345.75', 12345.75],
  [decimal, '-$1,234.50', -1234.5],
  [decimal, '(£ 5)', -5],
  [decimal, '1.234,50\u00a0€', 1234.5],
  [german, '€1.234', 1234],
  [{ ...decimal, group: ',' }, '1,234', 1234],
  [{ ...decimal, decimal: ',' }, '1,234', 1.234],
  [german, '1.234,5', 1234.5],
  [german, 1.234, 1.234],
  [integer, '12.00', 12],
  [{ ...integer, group: '.' }, '1.000', 1000],
  [integer, '12345678901234567891', new ExactNumber('12345678901234567891')],
  [decimal, '0,80', 0.8],
  [decimal, '0,125', 0.125],
  [decimal, '12,5-', -12.5],
  [decimal, '(1.234,50)', -1234.5],
  [decimal, '1234,567', 1234.567],
  [decimal, '1\u00a0234,567', 1234.567],
  [decimal, '1.234.567', 1234567],
  [decimal, '1,234,567', 1234567],
  [decimal, '1,5E+03', 1500],
  [decimal, '1.234', 1.234],
  [decimal, '１２．５', 12.5],
  [integer, '1.000,00', 1000],
  [{ type: 'boolean' }, 'X', true],
  [{ type: 'boolean' }, 0, false],
  [date(), 20240229, '2024-02-29'],
  [date(), '00000000', null],
  [date(), '2026-04-03 07:05:00.25+0200', '2026-04-03T07:05:00.25+02:00'],
  [date(), '01.02.2026', '2026-02-01'],
  [date(), '00.00.0000', null],
  [date(), '5/5/2026', '2026-05-05'],
  [date(), '12/24/2026 2:05 PM', '2026-12-24T14:05:00'],
  [date(), '24.12.2026, 07:05:09', '2026-12-24T07:05:09'],
  [date(), 'Thu, 24 Dec 2026 10:00:00 GMT', '2026-12-24T10:00:00Z'],
  [date(), '24 Dec 2026 10:00 GMT+01:00', '2026-12-24T10:00:00+01:00'],
  [date('dd/MM/yyyy'), '3/4/2026', '2026-04-03'],
  [date('dd-MMM-yy'), '03-APR-26', '2026-04-03'],
  [date('M/d/yyyy h:mm a'), '4/3/2026 12:05 AM', '2026-04-03T00:05:00'],
  [date('yyyyMMddHHmmss'), '20260403235959', '2026-04-03T23:59:59'],
])('%j reads %p', (type, text, expected) => {
  expect(convert(type, text)).toEqual(expected);
});

test.each([
  [decimal, '1,234', /a is "1,234", which is ambiguous.*Set decimal/],
  [decimal, '1,234E+03', /ambiguous.*Set decimal/],
  [{ ...decimal, decimal: '.' }, '12,5', /set decimal/],
  [{ ...decimal, group: ',' }, '1.234,5', /set decimal/],
  [decimal, '€1.234', /ambiguous.*Set decimal/],
  [decimal, '€5$', /not a number/],
  [decimal, '5€50', /not a number/],
  [decimal, '50¢', /not a number/],
  [decimal, '€', /not a number/],
  [decimal, '12,-', /not a number/],
  [decimal, '1.10.100', /not a number/],
  [decimal, '1,2,3', /not a number/],
  [decimal, '5²', /not a number/],
  [decimal, '0x10', /not a number/],
  [german, '12.5', /not a number/],
  [german, '0.123', /not a number/],
  [integer, '1.000', /ambiguous.*Set group/],
  [integer, '1.5', /not a whole number/],
  [decimal, { '#text': '1' }, /#text/],
  [{ type: 'boolean' }, 'maybe', /not one of/],
  [date(), '03/04/2026', /ambiguous.*Set format/],
  [date(), '3-4-2026 10:00', /ambiguous.*Set format/],
  [date(), '24.12.26', /ambiguous.*Set format/],
  [date(), '24-Dec-26', /ambiguous.*Set format/],
  [date(), '12.24.2026', /calendar/],
  [date(), '1 jui 2026', /not the name of one month/],
  [date(), 'Fri, 24 Dec 2026', /weekday/],
  [date(), '46380', /Set format/],
  [date('dd/MM/yyyy'), '2026-04-03', /does not match/],
  [date(), '2026-02-29', /calendar/],
  [date(), '0000-01-01', /calendar/],
  [date(), '2026-04-03T10:00:00+25:00', /not an ISO 8601 date/],
  [date('dd/MM/yyyy'), '03/04/26', /does not match/],
  [date('dd/mm/yyyy'), '', /read\.types\.a: .*MM is the month/],
  [{ ...german, group: ',' }, '', /group cannot be/],
])('%j refuses %p', (type, text, message) => {
  expect(() => convert(type, text)).toThrow(message);
});

test.each([
  ...['24 Dec 2026', '24-DEC-2026', '24DEC2026', '24th December 2026', 'Dec 24, 2026', 'Dec. 24th 2026', '2026-Dec-24'],
  ...['24.12.2026', '24. 12. 2026', '24/12/2026', '12/24/2026', '24-12-2026', '2026.12.24', '2026年12月24日'],
  ...['24. Dez. 2026', '24 décembre 2026', '24 de diciembre de 2026', 'Thursday, December 24, 2026'],
])('%s needs no format', (text) => {
  expect(convert(date(), text)).toBe('2026-12-24');
});

test('1.234 is refused in a message that has shown a decimal comma, and in no other', () => {
  const typed = compileTypes({ a: decimal, b: decimal });
  const [first, second] = [{ message: {} }, { message: {} }];
  const refusal = /a is "1.234", which is ambiguous.*also has "0,80".*Set decimal/;
  expect(() => typed({ a: '1.234', b: '0,80' }, first)).toThrow(refusal);
  expect(() => typed({ a: '1.234' }, first)).toThrow(refusal);
  expect(typed({ a: '1.23' }, first)).toEqual({ a: 1.23 });
  expect(typed({ a: '1.234' }, second)).toEqual({ a: 1.234 });
});

test('follows paths through lists, and leaves the record as it was', () => {
  const json = '{"No.":"1","lines":[{"Qty.":"2"},{}],"__proto__":"3"}';
  const record = JSON.parse(json);
  const converted = compileTypes({ 'No.': integer, 'lines.Qty.': integer, ['__proto__']: integer, absent: integer })(
    record,
  );
  expect(JSON.stringify(converted)).toBe('{"No.":1,"lines":[{"Qty.":2},{}],"__proto__":3}');
  expect(JSON.stringify(record)).toBe(json);
});

test('reads any amount as a locale writes it, exactly', () => {
  const notations = fc.constantFrom(['en-US', '.'], ['en-IN', '.'], ['de-DE', ','], ['fr-FR', ','], ['de-CH', '.']);
  fc.assert(
    fc.property(fc.bigInt(-(10n ** 25n), 10n ** 25n), fc.nat(999), notations, (whole, fraction, [locale, mark]) => {
      const text = `${whole.toLocaleString(locale)}${mark}${fraction}`;
      const types = [{ ...decimal, decimal: mark }, ...(/^-?[1-9]\d{0,2},\d{3}$/.test(text) ? [] : [decimal])];
      for (const type of types) expect(toDecimal(convert(type, text))).toBe(toDecimal(`${whole}.${fraction}`));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('refuses a second currency in one field of a message', () => {
  const read = compileTypes({ a: decimal, b: decimal });
  const scope = { message: {} };
  expect(read({ a: '€5', b: '$6' }, scope)).toEqual({ a: 5, b: 6 });
  expect(() => read({ a: '$5' }, scope)).toThrow('a is "$5", which has another currency than the € before it');
  expect(read({ a: '$5' }, { message: {} })).toEqual({ a: 5 });
});
