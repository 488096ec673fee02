import { z } from 'zod';
import { PageQuery } from './common';
import { asOf, count, id, pageOf, time } from './fields';

export const DeadLetter = z.object({
  id,
  stage: z.string(),
  error: z.string(),
  cause: z.string(),
  at: time,
  message: z.object({ id, source: z.string(), name: z.string(), path: z.string(), receivedAt: time }),
  form: z
    .enum(['message', 'record', 'item', 'output'])
    .describe('A message is corrected in its own format, and the other forms as JSON.'),
  bytes: count.optional(),
  destinations: z.array(z.string()).optional().describe('A retry goes to these alone.'),
  batch: id.optional(),
  unretryable: z.string().optional().describe('Why it can only be retried with a correction.'),
});

/** `GET /api/routes/<route>/dead`, oldest first. */
export const DeadQuery = PageQuery.extend({ cause: z.string().max(400).optional() });
export const DeadPage = pageOf(DeadLetter).extend({ total: count, asOf });

/** `GET /api/routes/<route>/dead/causes`, the most frequent first. */
export const CausePage = pageOf(z.object({ cause: z.string(), count }));

/**
 * `GET /api/content/<id>`: the start of a dead letter's content, of a batch, or of an item as a destination gets it.
 * `GET /api/content/<id>/download` gives all of its bytes. Both answer 410 once it is no longer kept.
 */
export const ContentQuery = z.strictObject({
  destination: z.string().max(200).optional(),
  original: z.stringbool().optional().describe('Of a dead letter: the content that it had before it was corrected.'),
});
const FieldTable = z.object({
  kind: z.string().describe('header, trailer, record, the `each` of a kind of record, or unknown.'),
  first: count.describe('The number of its first record, from 1.'),
  fields: z.array(z.object({ name: z.string(), type: z.string(), offset: count, width: count })),
  records: z
    .array(z.array(z.union([z.string(), z.object({ hex: z.string() })])))
    .describe('A value for each field. Bytes that are no value of its type are given as `hex`.'),
});
export const Content = z.object({
  id,
  destination: z.string().optional(),
  format: z.string(),
  encoding: z.string(),
  bytes: count,
  text: z.string().describe('Decoded, with a line for each fixed-width record. It may hold any character.'),
  truncated: z.boolean(),
  binary: z.boolean().describe('`text` does not stand for the bytes exactly, so it is no basis for a correction.'),
  tables: z
    .array(FieldTable)
    .optional()
    .describe('Of fixed-width content: its first 200 records by their fields, a table for each stretch of one kind.'),
  compress: z.string().optional().describe('What its file is packed in. `text` is unpacked.'),
});

/** `GET /api/routes/<route>/dead/<id>` */
export const DeadLetterDetail = DeadLetter.extend({
  content: Content.optional(),
  advice: z.string().describe('What a correction of it consists of.'),
  original: DeadLetter.pick({ id: true, stage: true, error: true, form: true })
    .extend({ content: Content, unrestorable: z.string().optional().describe('Why it cannot be restored.') })
    .optional()
    .describe('The letter before its first correction. `content` beside this is then the last attempt.'),
});

/** `POST /api/routes/<route>/dead/retry` and `/dead/discard`. */
export const DeadSelection = z.union([
  z.strictObject({ ids: z.array(id).min(1).max(10_000) }),
  z.strictObject({ all: z.literal(true), cause: z.string().max(400).optional(), asOf: asOf.optional() }),
]);

/** `POST /api/routes/<route>/dead/<id>/correct`. `content` is characters, and `base64` exact bytes. */
export const Correction = z.union([z.strictObject({ content: z.string() }), z.strictObject({ base64: z.base64() })]);

const Outcome = z.object({
  delivered: count,
  dead: count.describe('Letters that died again, or batches in which any item died.'),
  held: count,
  failed: count.describe('Their attempt failed, and they are tried again.'),
  pending: count,
  dropped: count,
  unknown: count.describe('Those past the first 10,000 items or 1,000 batches, whose outcome is not checked.'),
  text: z.string().describe('The same in words, with a cause for each.'),
});

/**
 * The answer to those three and to `/dead/<id>/restore`; to `POST /api/batches/<id>/retry` and `/skip`; and to `POST /api/routes/<route>/held/retry`
 * and `/held/skip`, which take every held batch.
 */
export const Mended = z.object({
  count,
  refusedCount: count,
  refused: z.array(z.object({ id, reason: z.string() })).describe('The first hundred that were left as they are.'),
  outcome: Outcome.optional().describe(
    'What became of those retried, if the request has `Prefer: wait=<seconds>`, up to 30.',
  ),
});

export type DeadLetter = z.infer<typeof DeadLetter>;
export type DeadPage = z.infer<typeof DeadPage>;
export type CausePage = z.infer<typeof CausePage>;
export type ContentQuery = z.infer<typeof ContentQuery>;
export type Content = z.infer<typeof Content>;
export type DeadLetterDetail = z.infer<typeof DeadLetterDetail>;
export type DeadSelection = z.infer<typeof DeadSelection>;
export type Correction = z.infer<typeof Correction>;
export type Mended = z.infer<typeof Mended>;
export type Outcome = z.infer<typeof Outcome>;
