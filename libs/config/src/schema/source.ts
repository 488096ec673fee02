import { z } from 'zod';
import { folderPlace, s3Place, sftpPlace } from './places';
import { duration, exactlyOneOf, period, size, text, timeout, token } from './scalars';

const sourceName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u, 'must be at most 64 letters, digits and _ . -')
  .optional()
  .describe('Names the source in traces and templates. Unset: its kind and position, such as `folder-1`.');

function mailboxSettings(every: string) {
  return {
    name: sourceName,
    match: text.optional().describe('A glob that files must match. Hidden and temporary files are never taken.'),
    recursive: z.boolean().default(false).describe('Also takes files in folders below.'),
    every: timeout.prefault(every).describe('The pause after a look that found nothing.'),
    settle: duration
      .prefault('2s')
      .describe(
        'A file is taken once it has been seen unchanged for this long, and later if it does not look whole. `0s` says that files appear whole.',
      ),
    marker: z
      .string()
      .regex(/^[^/\\*]+$/, 'must be the ending of the marker file, such as .done')
      .optional()
      .describe('An ending such as `.done`. A file is taken once its marker file is there, in place of `settle`.'),
    after: z
      .enum(['archive', 'delete', 'keep'])
      .default('archive')
      .describe('What happens to a file once its items are in the store. `keep` is for a read-only mailbox.'),
    archive: text.default('.archive').describe('Where files are archived. A relative path is within the mailbox.'),
    archiveFor: period.optional().describe('How long archived files are kept. Unset: for ever.'),
    unreadable: text
      .default('.unreadable')
      .describe('Where a file goes that is a dead letter as a whole. A relative path is within the mailbox.'),
  };
}

export const source = z
  .strictObject({
    http: z
      .strictObject({
        name: sourceName,
        token: token.optional().describe('Callers must send it as `Authorization: Bearer`.'),
        public: z.boolean().default(false).describe('Lets callers in without a token on a host other than loopback.'),
        maxBytes: size.prefault('20MiB').describe('The largest body, before and after decompression.'),
      })
      .optional()
      .describe('Opens `POST /in/<route>`.'),
    folder: z
      .strictObject({ ...folderPlace, ...mailboxSettings('1s') })
      .optional()
      .describe('Takes files from a local or mounted folder.'),
    sftp: z
      .strictObject({ ...sftpPlace, ...mailboxSettings('10s') })
      .optional()
      .describe('Takes files from an SFTP server.'),
    s3: z
      .strictObject({ ...s3Place, ...mailboxSettings('10s') })
      .optional()
      .describe('Takes objects from a bucket.'),
  })
  .check(exactlyOneOf('http', 'folder', 'sftp', 's3'));
