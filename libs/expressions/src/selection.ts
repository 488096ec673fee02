import { isFields, ownField, type Value } from '#core';
import type { Found } from './operators';

/** JSONata marks a list of matches, which stands for its only element or for nothing when it is that short. */
export type Sequence = Value[] & { sequence?: boolean };

export function sequenceOf(values: Value[]): Sequence {
  return Object.assign(values, { sequence: true });
}

export function collapse(values: Value[]): Found {
  return values.length > 1 ? values : values[0];
}

/** An own field. In a list, the sequence of that field of every element. */
export function lookUp(input: Found, name: string): Found {
  if (isFields(input)) return ownField(input, name);
  if (!Array.isArray(input)) return undefined;
  return sequenceOf(
    input.flatMap((element) => {
      const found = lookUp(element, name);
      return found === undefined ? [] : found;
    }),
  );
}

function membersOf(input: Found): Value[] {
  if (Array.isArray(input)) return input.slice();
  return isFields(input) ? Object.values(input) : [];
}

/** `*` */
export function children(input: Found): Value[] {
  const members = membersOf(input);
  return members.some(Array.isArray) ? ((members as unknown[]).flat(Infinity) as Value[]) : sequenceOf(members);
}

/** `**` */
export function descendants(input: Found): Found {
  if (input === undefined) return undefined;
  const found: Value[] = [];
  (function visit(value: Value) {
    if (!Array.isArray(value)) found.push(value);
    membersOf(value).forEach(visit);
  })(input);
  return found.length === 1 ? found[0] : sequenceOf(found);
}
