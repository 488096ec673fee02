import { z } from 'zod';
import { connectors, type UseName } from '#connectors';
import { exactlyOneOf } from '#settings';

/** For each connector that has one of these uses, an optional setting under its kind. */
export function transportsFor(...uses: UseName[]): Record<string, z.ZodOptional> {
  return Object.fromEntries(
    uses.flatMap((use) =>
      connectors.flatMap(({ kind, [use]: part }) => (part ? [[kind, part.settings.optional()]] : [])),
    ),
  );
}

/** An object with the settings of exactly one such connector. */
export function oneTransportFor(...uses: UseName[]) {
  const transports = transportsFor(...uses);
  return z.strictObject(transports).check(exactlyOneOf(...Object.keys(transports)));
}
