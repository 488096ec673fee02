import { z } from 'zod';
import { errorText } from '#core';
import { compileExpression } from './compile-expression';

/** YAML reads `1` and `true` as a number and a boolean. A long number may already be rounded, so it is not taken. */
function asSource(value: unknown): unknown {
  const isShortNumber =
    typeof value === 'number' && Number.isFinite(value) && !/\d{16}/.test(String(value).replace('.', ''));
  return isShortNumber || typeof value === 'boolean' ? String(value) : value;
}

/** A setting that holds an expression, as its source. */
export const expressionSetting = z.preprocess(
  asSource,
  z
    .string({ error: ({ input }) => (input === undefined ? undefined : 'must be an expression: put it in quotes') })
    .superRefine((source, context) => {
      try {
        compileExpression(source);
      } catch (error) {
        context.addIssue({ code: 'custom', message: errorText(error) });
      }
    }),
);
