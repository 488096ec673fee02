import { parseArgs } from 'node:util';
import { UsageError } from '#core';
import { suggestion } from './suggestion';

export interface Option {
  description: string;
  /** Names the value in help, such as `FILE`. An option without one is a flag. */
  value?: string;
  short?: string;
  /** Read when the option is not given. An empty variable counts as unset. */
  variable?: string;
  default?: string;
  /** May be given several times. */
  multiple?: true;
}

export interface Usage<Options extends Record<string, Option> = Record<string, Option>> {
  /** The words after `millrace`. */
  name: string;
  description: string;
  /** As help shows them: `FILE` is required, `[DIR]` is optional, and `ID...` or `[ID...]` repeats. */
  operands?: readonly string[];
  options: Options;
  /** Whole command lines. */
  examples?: readonly string[];
}

type ValueOf<O extends Option> = O extends { multiple: true }
  ? string[]
  : O extends { default: string }
    ? string
    : O extends { value: string }
      ? string | undefined
      : boolean;

export interface CommandLine<Options extends Record<string, Option>> {
  options: { [Name in keyof Options]: ValueOf<Options[Name]> };
  operands: string[];
}

/** Ends a command that was asked for `--help`. The entry point prints the text and exits with 0. */
export class HelpRequest extends Error {}

export const configOption = {
  description: 'The configuration file',
  value: 'FILE',
  short: 'c',
  variable: 'MILLRACE_CONFIG',
  default: 'millrace.yaml',
} as const satisfies Option;

export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n');
}

function helpText({ name, description, operands = [], options, examples }: Usage): string {
  const rows = Object.entries(options).map(([long, option]): [string, string] => {
    const notes = [option.variable && `$${option.variable}`, option.default && `default: ${option.default}`];
    const note = notes.filter(Boolean).join('; ');
    return [
      `${option.short ? `-${option.short},` : '   '} --${long} ${option.value ?? ''}`.trimEnd(),
      note ? `${option.description} (${note})` : option.description,
    ];
  });
  return [
    `Usage: ${['millrace', name, ...operands].join(' ')} [options]`,
    description,
    `Options:\n${columns([...rows, ['-h, --help', 'Show this help']])}`,
    ...(examples ? [`Examples:\n${examples.map((line) => `  ${line}`).join('\n')}`] : []),
  ].join('\n\n');
}

/** Throws a `UsageError` for a wrong command line, and a `HelpRequest` for `--help`. */
export function parseCommandLine<const Options extends Record<string, Option>>(
  usage: Usage<Options>,
  args: string[],
  env: NodeJS.ProcessEnv = process.env,
): CommandLine<Options> {
  const declared = new Map<string, Option>(Object.entries(usage.options));
  const wrong = (problem: string) => new UsageError(`${problem}\nSee "millrace ${usage.name} --help".`);
  const syntax = [...declared].map(([long, { value, short }]) => {
    return [long, { type: value ? 'string' : 'boolean', ...(short && { short }) }] as const;
  });
  // Strict parsing would explain faults in Node's words, and without a suggestion.
  const { tokens, positionals } = parseArgs({ args, options: Object.fromEntries(syntax), strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === 'option');
  if (given.some(({ rawName }) => rawName === '--help' || rawName === '-h')) throw new HelpRequest(helpText(usage));

  for (const { name, rawName, value, inlineValue } of given) {
    const option = declared.get(name);
    const known = [...declared.keys()].map((long) => `--${long}`);
    if (!option) throw wrong(`Unknown option ${rawName}.${suggestion(rawName, known)}`);
    if (!option.value && value !== undefined) throw wrong(`${rawName} takes no value.`);
    if (option.value && (!value || (!inlineValue && value.startsWith('--')))) {
      throw wrong(`${rawName} needs a value: ${rawName} ${option.value}.`);
    }
    if (option.value && !option.multiple && given.filter((other) => other.name === name).length > 1) {
      throw wrong(`--${name} can be given only once.`);
    }
  }

  const { operands = [] } = usage;
  const missing = operands.filter((operand) => !operand.startsWith('['))[positionals.length];
  if (missing) throw wrong(`${missing.replace('...', '')} is missing.`);
  const extra = operands.at(-1)?.includes('...') ? undefined : positionals[operands.length];
  if (extra !== undefined) throw wrong(`Unexpected argument "${extra}".`);

  const values = [...declared].map(([long, option]) => {
    const found = given.filter(({ name }) => name === long).map(({ value }) => value);
    if (!option.value) return [long, found.length > 0];
    return [
      long,
      option.multiple ? found : (found[0] ?? ((option.variable && env[option.variable]) || option.default)),
    ];
  });
  return { options: Object.fromEntries(values) as CommandLine<Options>['options'], operands: positionals };
}
