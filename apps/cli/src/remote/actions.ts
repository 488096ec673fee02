import { UsageError } from '#core';
import { columns, HelpRequest } from '../options';
import { suggestion } from '../suggestion';

export interface Action {
  description: string;
  main(args: string[]): Promise<number>;
}

/** Runs the action that the first argument names. */
export function runAction(
  command: string,
  actions: Record<string, Action>,
  [name, ...args]: string[],
): Promise<number> {
  if (name !== undefined && Object.hasOwn(actions, name)) return (actions[name] as Action).main(args);
  const help = [
    `Usage: millrace ${command} <action> [options]`,
    `Actions:\n${columns(Object.entries(actions).map(([action, { description }]) => [action, description]))}`,
    `"millrace ${command} <action> --help" shows an action's options.`,
  ].join('\n\n');
  if (name === '--help' || name === '-h') throw new HelpRequest(help);
  throw new UsageError(
    name === undefined ? help : `Unknown action "${name}".${suggestion(name, Object.keys(actions))}\n\n${help}`,
  );
}

export function positiveNumber(option: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UsageError(`--${option} must be a whole number from 1.`);
}

export const limitOption = { description: 'The most to list', value: 'N', default: '100' } as const;

export function requireOneOf(ids: string[], all: boolean): void {
  if (ids.length > 0 === all) throw new UsageError('Give either ids or --all.');
}
