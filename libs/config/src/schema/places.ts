import { z } from 'zod';
import { count, localPath, text, url } from './scalars';

export const folderPlace = {
  path: localPath.describe('The folder. It is created at its first use.'),
};

export const sftpPlace = {
  host: text.describe("The server's name or address."),
  port: z.int().min(1).max(65_535).default(22).describe("The server's port."),
  user: text.describe('The account to sign in as.'),
  password: text.optional().describe('Its password. Either this or `privateKey` is required.'),
  privateKey: localPath.optional().describe('A file that holds its private key.'),
  passphrase: text.optional().describe('Unlocks `privateKey`.'),
  hostKey: z
    .string()
    .regex(
      /^SHA256:[A-Za-z0-9+/]{43}=?$/,
      "must be the server's SHA256: fingerprint, as `ssh-keyscan HOST | ssh-keygen -lf -` prints it",
    )
    .describe("The server's `SHA256:` fingerprint. A server with another key is refused."),
  path: text.describe('The directory on the server.'),
  connections: count.default(4).describe('Most connections that a process opens to this server.'),
};

export const s3Place = {
  bucket: text
    .refine((bucket) => !bucket.includes('/'), "must be the bucket's name alone: what follows it goes in prefix")
    .describe("The bucket. Credentials come from the AWS SDK's own sources."),
  prefix: z.string().default('').describe('The folder within the bucket.'),
  region: text.optional().describe("The bucket's region, where the AWS SDK's own setting is not right."),
  endpoint: url('http', 'https').optional().describe('The address of an S3 server other than AWS.'),
};

export const tls = z.strictObject({
  ca: localPath.optional().describe('A PEM file of the certificate authorities to trust.'),
  cert: localPath.optional().describe('A PEM file with the client certificate.'),
  key: localPath.optional().describe("A PEM file with that certificate's private key."),
});
