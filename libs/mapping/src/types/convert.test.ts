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
  [{ ...decimal, group: ',' }, '1,234', 1234],
  [{ ...decimal, decimal: ',' }, '1,234', 1.234],
  [german, '1.234,5', 1234.5],
  [german, 1.234, 1.234],
  [integer, '12.00', 12],
  [{ ...integer, group: '.' }, '1.000', 1000],
  [integer, '12345678901234567891', new ExactNumber('12345678901234567891')],
  [{ type: 'boolean' }, 'X', true],
  [{ type: 'boolean' }, 0, false],
  [date(), 20240229, '2024-02-29'],
  [date(), '00000000', null],
  [date(), '2026-04-03 07:05:00.25+0200', '2026-04-03T07:05:00.25+02:00'],
  [date('dd/MM/yyyy'), '3/4/2026', '2026-04-03'],
  [date('dd-MMM-yy'), '03-APR-26', '2026-04-03'],
  [date('M/d/yyyy h:mm a'), '4/3/2026 12:05 AM', '2026-04-03T00:05:00'],
  [date('yyyyMMddHHmmss'), '20260403235959', '2026-04-03T23:59:59'],
])('%j reads %p', (type, text, expected) => {
  expect(convert(type, text)).toEqual(expected);
});

test.each([
  [decimal, '1,234', /a is "1,234", which is ambiguous.*Set decimal/],
  [decimal, '12,5', /set decimal/],
  [decimal, '1.234,5', /set decimal/],
  [decimal, '0x10', /not a number/],
  [german, '12.5', /not a number/],
  [german, '0.123', /not a number/],
  [integer, '1.000', /ambiguous.*Set group/],
  [integer, '1.5', /not a whole number/],
  [decimal, { '#text': '1' }, /#text/],
  [{ type: 'boolean' }, 'maybe', /not one of/],
  [date(), '03/04/2026', /ambiguous.*Set format/],
  [date(), '2026-02-29', /calendar/],
  [date(), '0000-01-01', /calendar/],
  [date(), '2026-04-03T10:00:00+25:00', /not an ISO 8601 date/],
  [date('dd/MM/yyyy'), '03/04/26', /does not match/],
  [date('dd/mm/yyyy'), '', /read\.types\.a: .*MM is the month/],
  [{ ...german, group: ',' }, '', /group cannot be/],
])('%j refuses %p', (type, text, message) => {
  expect(() => convert(type, text)).toThrow(message);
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
      const value = convert({ ...decimal, decimal: mark }, `${whole.toLocaleString(locale)}${mark}${fraction}`);
      expect(toDecimal(value)).toBe(toDecimal(`${whole}.${fraction}`));
    }),
    { seed: 1, numRuns: 300 },
  );
});
