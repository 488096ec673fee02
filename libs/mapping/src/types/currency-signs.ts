import { ItemError } from '#core';

/** A number loses its currency sign, so a field must keep to one sign within a message. Gives the check for one field. */
export function currencyCheck(): (message: object, sign: string) => void {
  const firstSigns = new WeakMap<object, string>();
  return (message, sign) => {
    const first = firstSigns.get(message) ?? sign;
    firstSigns.set(message, first);
    if (sign !== first)
      throw new ItemError(`has another currency than the ${first} before it. Read the field as text to keep its sign`);
  };
}
