import { z } from 'zod';
import { errorText } from '#core';
import { compileCheck, compileExpression } from './compile-expression';
import type { Expression } from './expression';
import { memoized } from './memoized';

/** YAML reads `1` and `true` as a number and a boolean. A long number may already be rounded, so it is not taken. */
function asSource(value: unknown): unknown {
  const isShortNumber =
    typeof value === 'number' && Number.isFinite(value) && !/\d{16}/.test(String(value).replace('.', ''));
  return isShortNumber || typeof value === 'boolean' ? String(value) : value;
}

/** `has` lists the variables, where it does not have them all. */
function settingOf(compile: (source: string) => Expression, has?: string[]) {
  const source = z.string({
    error: ({ input }) => (input === undefined ? undefined : 'must be an expression: put it in quotes'),
  });
  const variablesOf = memoized((text) => compile(text).variables);
  const checked = source.superRefine((text, context) => {
    try {
      const lacking = variablesOf(text).find(({ name }) => has?.includes(`$${name}`) === false);
      if (lacking)
        context.addIssue({ code: 'custom', message: `cannot use $${lacking.name}. It has ${has?.join(', ')}` });
    } catch (error) {
      context.addIssue({ code: 'custom', message: errorText(error) });
    }
  });
  return z.preprocess(asSource, checked);
}

/** A setting that holds an expression, as its source. */
export const expressionSetting = settingOf(compileExpression);

/** For an expression over a record that is being read, and is no item yet. */
export const recordExpressionSetting = settingOf(compileExpression, ['$header', '$root']);

export const checkSetting = settingOf(compileCheck, ['$header', '$trailer', '$count', '$totals']);
