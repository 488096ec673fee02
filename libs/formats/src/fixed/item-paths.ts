import { isFields, ItemError, ownField, type Value } from '#core';

/**
 * A copybook's field in an item, by the names of its groups and its own. The item may leave out a group and hold its
 * fields directly. Within a group that is null, all is null.
 */
export function valueAtPath(input: Value, path: string[]): Value | undefined {
  let value = input;
  for (const [index, name] of path.entries()) {
    if (value === null) break;
    if (!isFields(value)) throw new ItemError(`the value around "${name}" is not an object`);
    const member = ownField(value, name);
    if (member !== undefined) value = member;
    else if (index === path.length - 1) return undefined;
  }
  return value;
}
