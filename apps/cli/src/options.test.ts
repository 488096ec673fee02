import { UsageError } from '#core';
import { configOption, HelpRequest, parseCommandLine } from './options';

const usage = {
  name: 'try',
  description: 'Tries.',
  operands: ['ROUTE', '[FILE]'],
  options: {
    config: configOption,
    once: { description: 'A flag' },
    header: { description: 'Repeats', value: 'TEXT', multiple: true },
  },
};
const parse = (line, env = {}) => parseCommandLine(usage, line.split(' ').filter(Boolean), env);

test('gives options and operands', () => {
  expect(parse('a --once --header x -c my.yaml --header=y -')).toEqual({
    options: { config: 'my.yaml', once: true, header: ['x', 'y'] },
    operands: ['a', '-'],
  });
});

test('an option comes before its variable, and that before its default', () => {
  expect(parse('a -c given', { MILLRACE_CONFIG: 'set' }).options.config).toBe('given');
  expect(parse('a', { MILLRACE_CONFIG: 'set' }).options.config).toBe('set');
  expect(parse('a', { MILLRACE_CONFIG: '' }).options).toEqual({ config: 'millrace.yaml', once: false, header: [] });
});

test.each([
  ['a --confg x', 'Did you mean --config?'],
  ['a --config', 'needs a value'],
  ['a --config --once', 'needs a value'],
  ['a --once=no', 'takes no value'],
  ['a -c x -c y', 'only once'],
  ['--once', 'ROUTE is missing'],
  ['a b c', 'Unexpected argument "c"'],
])('refuses %s', (line, hint) => {
  expect(() => parse(line)).toThrow(UsageError);
  expect(() => parse(line)).toThrow(hint);
});

test('--help wins over any mistake, and shows variables and defaults', () => {
  expect(() => parse('--wrong -h')).toThrow(HelpRequest);
  expect(() => parse('--help')).toThrow(/-c, --config FILE .*\$MILLRACE_CONFIG; default: millrace.yaml/);
});
