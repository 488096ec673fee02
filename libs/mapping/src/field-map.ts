import { errorText, ItemError, setField, type Eventually, type Fields, type Value } from '#core';
import { compileExpression, type Bindings, type Evaluate } from '#expressions';

/** Builds an object from an expression for each field. An error names the field. */
export function compileFieldMap(sources: Record<string, string>): Evaluate<Fields> {
  const names = Object.keys(sources);
  const values = Object.values(sources).map((source) => compileExpression(source).value);
  // Every result starts with all its fields, which is faster than adding them, and makes `__proto__` a plain key.
  const blank: Fields = {};
  for (const name of names) setField(blank, name, null);

  const failure = (at: number, error: unknown) => new ItemError(`field ${names[at]}: ${errorText(error)}`);

  function fill(input: Value, bindings: Bindings, fields: Fields, from: number): Eventually<Fields> {
    let at = from;
    try {
      for (; at < values.length; at++) {
        const value = (values[at] as Evaluate<Value>)(input, bindings);
        if (value instanceof Promise) return resume(input, bindings, fields, at, value);
        fields[names[at] as string] = value;
      }
    } catch (error) {
      throw failure(at, error);
    }
    return fields;
  }

  async function resume(input: Value, bindings: Bindings, fields: Fields, at: number, pending: Promise<Value>) {
    try {
      fields[names[at] as string] = await pending;
    } catch (error) {
      throw failure(at, error);
    }
    return fill(input, bindings, fields, at + 1);
  }

  return (input, bindings) => fill(input, bindings, { ...blank }, 0);
}
