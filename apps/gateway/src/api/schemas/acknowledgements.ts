import { z } from 'zod';
import { PageQuery } from './common';
import { count, id, pageOf, time } from './fields';

const state = z.enum(['awaited', 'accepted', 'partial', 'rejected', 'overdue']);

/** An interchange that was sent under `acknowledgeWithin`, and what the partner has said of it. */
export const Acknowledgement = z.object({
  batch: id.describe('The batch, or the one item of a run, that went as this interchange.'),
  route: z.string(),
  destination: z.string(),
  sender: z.string(),
  receiver: z.string().describe('The partner.'),
  control: z.string().describe('Its control number, without leading zeros.'),
  state,
  type: z.string().describe('Of its documents, such as 810 or INVOIC.'),
  count: count.describe('Its documents.'),
  rejected: count.optional().describe('How many of them were rejected. Absent if the partner has not said which.'),
  sentAt: time,
  dueAt: time.optional().describe('Absent while the delivery is not recorded yet.'),
  answeredAt: time.optional(),
  cause: z.string().optional().describe("The partner's verdict, in words."),
  resolved: z
    .object({
      action: z.enum(['resent', 'dismissed']),
      at: time,
      actor: z.string().optional(),
      batch: id.optional().describe('The batch in which it was sent again.'),
    })
    .optional()
    .describe('An operator has dealt with it, so it is no trouble any more.'),
});

/** `GET /api/acknowledgements/<batch>` */
export const AcknowledgementDetails = Acknowledgement.extend({
  answers: z
    .array(z.object({ at: time, kind: z.string(), message: id, text: z.string() }))
    .describe('Each 997, 999, TA1 or CONTRL that differed from those before it, with the message that it came in.'),
  documents: z
    .array(
      z.object({
        control: z.string().describe("Its ST02 or UNH01, which is its place in the batch's items, from 1."),
        item: id.optional(),
        state: z.enum(['accepted', 'rejected']),
        errors: z.array(z.string()),
      }),
    )
    .describe('The first 1,000 that the partner rejected by number, or found errors in.'),
});

/** `GET /api/acknowledgements`, newest first. */
export const AcknowledgementQuery = PageQuery.extend({
  state: state.optional(),
  route: z.string().max(200).optional(),
  partner: z.string().max(200).optional().describe('The receiver in ISA08 or UNB.'),
  control: z.string().max(200).optional(),
  open: z.stringbool().optional().describe('True leaves out those that are accepted or resolved.'),
});
export const AcknowledgementPage = pageOf(Acknowledgement);

/** `POST /api/acknowledgements/<batch>/resend` */
export const Resending = z
  .strictObject({ all: z.boolean().optional().describe('Also the documents that the partner has not rejected.') })
  .default({});

/** `POST /api/acknowledgements/dismiss` */
export const Dismissing = z.strictObject({
  route: z.string().max(200),
  state: state.extract(['partial', 'rejected', 'overdue']),
  partner: z.string().max(200).optional(),
});
export const Dismissed = z.object({ count, more: z.literal(true).optional().describe('Call again for the rest.') });

/** Of one item, in a trace. */
export const ItemAcknowledgement = Acknowledgement.pick({ batch: true, control: true, cause: true }).extend({
  state: state.describe('`partial` only if the partner rejected some documents without saying which.'),
  errors: z.array(z.string()),
});

/** Of a destination, in its status. */
export const AcknowledgementCounts = z.object({
  awaited: count,
  accepted: count.describe('So far.'),
  partial: count.describe('Like `rejected` and `overdue`: those that no operator has resolved.'),
  rejected: count,
  overdue: count,
  ever: z.record(state, count).describe('How many have entered each state. These only grow.'),
});

export type Acknowledgement = z.infer<typeof Acknowledgement>;
export type AcknowledgementDetails = z.infer<typeof AcknowledgementDetails>;
export type AcknowledgementQuery = z.infer<typeof AcknowledgementQuery>;
export type AcknowledgementPage = z.infer<typeof AcknowledgementPage>;
export type Resending = z.infer<typeof Resending>;
export type Dismissing = z.infer<typeof Dismissing>;
export type Dismissed = z.infer<typeof Dismissed>;
export type ItemAcknowledgement = z.infer<typeof ItemAcknowledgement>;
