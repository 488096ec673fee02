import { z } from 'zod';
import { exactlyOneOf, name, names, text, url } from '#settings';

export const ALERT_KINDS = ['dead', 'held', 'outage', 'problem', 'late', 'rejected', 'overdue'] as const;

const address = text.regex(
  /^(?:[^\s@<>,;]+@[^\s@<>,;]+|[^\p{Cc}@<>,;]*<[^\s@<>,;]+@[^\s@<>,;]+>)$/u,
  'must be one mail address, such as ops@example.com or Millrace <millrace@example.com>',
);

const mail = z.strictObject({
  url: url('smtp', 'smtps').describe('The server, such as `smtp://user:password@mail.example.com:587`.'),
  from: address.describe("The sender's address."),
  to: z.union([address.transform((one) => [one]), z.array(address).min(1)]).describe("The recipients' addresses."),
});

const channel = z
  .strictObject({
    webhook: url('http', 'https').optional().describe('Gets each alert as JSON, which Slack takes as it is.'),
    mail: mail.optional().describe('Sends each alert as a mail.'),
    on: z.array(z.enum(ALERT_KINDS)).min(1).optional().describe('Only these kinds of trouble. Unset: all.'),
    routes: names.optional().describe('Only these routes. Unset: all.'),
  })
  .check(exactlyOneOf('webhook', 'mail'));

export const notify = z.record(name, channel);
