/** A number that a double cannot hold, kept as its JSON text so that passing it on does not round it. */
export class ExactNumber {
  constructor(readonly text: string) {}
}

export type Value = null | boolean | number | string | ExactNumber | Value[] | Fields;

/** Keys come from users' data: `__proto__` and `constructor` are plain keys here, so use `ownField` and `setField`. */
export interface Fields {
  [name: string]: Value;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function ownField(fields: Fields, name: string): Value | undefined {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

export function setField(fields: Fields, name: string, value: Value): void {
  if (name !== '__proto__') fields[name] = value;
  else Object.defineProperty(fields, name, { value, enumerable: true, writable: true, configurable: true });
}

/** Nothing is an empty list, and a single value a list of one. */
export function asList(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : value === undefined ? [] : [value];
}
