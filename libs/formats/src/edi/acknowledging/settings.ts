import { z } from 'zod';
import { text } from '#settings';

function acknowledgeSetting<Kind extends z.ZodType>(kind: Kind, description: string) {
  const to = text.describe('The destination that gets the acknowledgements, and no items.');
  return z.strictObject({ to, kind }).optional().describe(description);
}

export const x12AcknowledgeSetting = acknowledgeSetting(
  z
    .preprocess((kind) => (typeof kind === 'number' ? String(kind) : kind), z.enum(['997', '999']))
    .default('997')
    .describe('The transaction set that acknowledges.'),
  'Acknowledges each functional group, and adds a TA1 where ISA14 asks for one.',
);

export const edifactAcknowledgeSetting = acknowledgeSetting(
  z.enum(['CONTRL']).default('CONTRL').describe('The message that acknowledges.'),
  'Acknowledges each interchange.',
);

export type AcknowledgeSettings = NonNullable<
  z.output<typeof x12AcknowledgeSetting | typeof edifactAcknowledgeSetting>
>;

/** The `acknowledge` of a route's `read` settings. */
export function acknowledgeOf(read: object): AcknowledgeSettings | undefined {
  return (read as { acknowledge?: AcknowledgeSettings }).acknowledge;
}
