import { z } from 'zod';
import { errorText } from '#core';
import { compileExpression } from './compile-expression';

/** A setting that holds an expression. YAML reads `1` and `true` as a number and a boolean, so those stand for their text. */
export const expressionSetting = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string().superRefine((source, context) => {
    try {
      compileExpression(source);
    } catch (error) {
      context.addIssue({ code: 'custom', message: errorText(error) });
    }
  }),
);
