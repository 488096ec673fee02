import { z } from 'zod';
import { text, url } from '#settings';
import type { Connector, Resolved } from '../connector';
import { mailboxSettings, type MailboxSource } from '../mailboxes/settings';
import { keyPrefix } from '../paths';
import { fileProblems, fileSettings, fileTraits } from '../sending/file-settings';

const place = {
  bucket: text
    .refine((bucket) => !bucket.includes('/'), "must be the bucket's name alone: what follows it goes in prefix")
    .describe("The bucket. Credentials come from the AWS SDK's own sources."),
  prefix: z.string().default('').describe('The folder within the bucket.'),
  region: text.optional().describe("The bucket's region, where the AWS SDK's own setting is not right."),
  endpoint: url('http', 'https').optional().describe('The address of an S3 server other than AWS.'),
};

const targetSettings = z.strictObject({ ...place, ...fileSettings }).describe('Writes objects to a bucket.');

export type S3Place = Resolved<z.ZodObject<typeof place>>;
export type S3Source = S3Place & MailboxSource;
export type S3Target = Resolved<typeof targetSettings>;

const bucketOf = ({ endpoint, bucket }: S3Place) => (endpoint ? `${new URL(endpoint).host}/${bucket}` : bucket);

function serverOf({ kind, bucket, prefix, region, endpoint }: S3Source): S3Place {
  const address = endpoint ? new URL(endpoint) : undefined;
  return { kind, bucket, prefix, region, endpoint: address && address.origin + address.pathname };
}

export const s3: Connector = {
  kind: 's3',
  places: {
    location: (at: S3Place) => `s3://${bucketOf(at)}/${keyPrefix(at.prefix)}`.replace(/\/$/, ''),
    describe: ({ bucket, prefix }: S3Place) => `s3://${bucket}/${prefix}`,
    address: (at: S3Place) => ({ server: `s3://${bucketOf(at)}`, path: at.prefix }),
  },
  mailbox: {
    settings: z.strictObject({ ...place, ...mailboxSettings('10s') }).describe('Takes objects from a bucket.'),
    traits: { appearsWhole: true },
    serverOf,
    open: async (source: S3Source) => new (await import('./mailbox.js')).S3Mailbox(source),
  },
  target: {
    settings: targetSettings,
    check: (target: S3Target, at) => fileProblems(target, at),
    traits: (target: S3Target) => fileTraits(target),
    async open(target: S3Target, { records }) {
      const { ResumingSender } = await import('../sending/resuming-sender.js');
      const { S3Sender } = await import('./sender.js');
      return new ResumingSender(new S3Sender(target, records.names), records);
    },
  },
  spill: {
    settings: z.strictObject(place).describe('A bucket.'),
    open: async (at: S3Place) => new (await import('./spill.js')).S3Spill(at),
  },
};
