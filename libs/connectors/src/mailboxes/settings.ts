import { z } from 'zod';
import { duration, period, text, timeout } from '#settings';
import type { Source } from '../connector';
import { markerSetting } from '../marker';
import { sourceName } from '../source-name';

/** Spread into the settings of every mailbox. `every` is the default pause between looks. */
export function mailboxSettings(every: string) {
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
    marker: markerSetting.describe(
      'A file is taken once its marker file is there, in place of `settle`. For `orders.csv`, `.done` means `orders.csv.done`, and `{stem}.done` means `orders.done`.',
    ),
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

/** `archive` and `unreadable` are as written: a relative one is within the mailbox. */
export type MailboxSource = z.output<z.ZodObject<ReturnType<typeof mailboxSettings>>> & Source;
