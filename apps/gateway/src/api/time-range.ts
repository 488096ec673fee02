import { z } from 'zod';
import { parseDuration } from '#core';

const ISO_TIME = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
  z.iso.date(),
]);
const FORMS = 'a time such as 2027-01-05T06:00:00Z, a day such as 2027-01-05, or how long ago, such as 12h';

/** In milliseconds since 1970, or NaN. */
function parseTime(text: string): number {
  // The "+" of an offset arrives as a space unless the caller has encoded it.
  const iso = text.replace(/ (?=\d\d:\d\d$)/, '+');
  const atMs = ISO_TIME.safeParse(iso).success ? Date.parse(iso) : Date.now() - (parseDuration(text) ?? NaN);
  return Math.max(0, atMs);
}

const bound = (meaning: string) =>
  z
    .string()
    .transform(parseTime)
    .refine((atMs) => !Number.isNaN(atMs), `must be ${FORMS}`)
    .optional()
    .describe(`${meaning}: ${FORMS}.`);

/** The fields of a query that takes a range of time. They give milliseconds since 1970. */
export const timeRange = { from: bound('The start'), to: bound('The end, which is not part of the range') };

/** For `refine` on such a query. */
export const inOrder = [
  ({ from = -Infinity, to = Infinity }: { from?: number; to?: number }) => !(from >= to),
  '"from" must be before "to"',
] as const;
