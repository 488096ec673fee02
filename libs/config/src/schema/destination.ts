import { z } from 'zod';
import { expressionSetting } from '#expressions';
import { count, exactlyOneOf, localPath, names, period, rate, size, text, timeout } from '#settings';
import { write } from './format';
import { transportsFor } from './transports';

export const targets = transportsFor('target');

const fieldMap = z.union([z.record(text, expressionSetting), localPath]);

const batch = z.strictObject({
  count: count.optional().describe('Closes at exactly this many items.'),
  bytes: size.optional().describe('Closes before the uncompressed output would exceed this.'),
  window: period
    .optional()
    .describe(
      'Closes this long after its first item. Unset: `20ms` on a reply route, else `1m` if there is no `idle`, `schedule` or `message`.',
    ),
  idle: period.optional().describe('Closes this long after its latest item. Needs another rule beside it.'),
  schedule: text.optional().describe('Closes at a cron time, such as `0 18 * * MON-FRI`.'),
  timezone: text.optional().describe('The time zone of `schedule`, such as `Europe/Berlin`. Unset: UTC.'),
  message: z
    .boolean()
    .optional()
    .describe('Closes when its message is split to the end. Messages never share a batch.'),
  until: expressionSetting.optional().describe('Closes with the item that matches. Closed otherwise, it is held.'),
  expect: expressionSetting
    .optional()
    .describe('Closes when it holds as many items as this gives. Closed otherwise, it is held.'),
  totals: z
    .record(
      z.string().regex(/^[A-Za-z]\w{0,63}$/, 'must be a letter followed by letters, digits and _'),
      expressionSetting,
    )
    .optional()
    .describe('Exact decimal sums, by name, which headers and trailers read as `$batch.totals.<name>`.'),
});

export const destination = z
  .strictObject({
    when: expressionSetting.optional().describe('Takes only the items that match. Unset: all.'),
    key: expressionSetting
      .optional()
      .describe('Items with different keys never share a batch, and never wait for each other.'),
    map: fieldMap
      .optional()
      .describe('An expression for each output field, or a JavaScript module whose default export maps an item.'),
    batch: batch.optional().describe('Closes on whichever rule comes first. Unset: each item is delivered by itself.'),
    write: write.describe('The output format. Unset: `ndjson`, or `raw` for `raw` input.'),
    order: z
      .enum(['key', 'none'])
      .optional()
      .describe('`key` allows one delivery at a time for each key. Unset: `key`, or `none` on a reply route.'),
    concurrency: count.default(8).describe('Deliveries at once, across all replicas.'),
    rate: rate.optional().describe('Most deliveries in any such period. Retries count.'),
    retry: z
      .strictObject({
        delay: timeout.prefault('1s').describe('The first pause. It grows with each attempt, with jitter.'),
        maxDelay: timeout.prefault('5m').describe('The longest pause.'),
        attempts: count.optional().describe('The batch is held after this many. Unset: no limit.'),
      })
      .prefault({})
      .describe('What follows any failure but a refusal.'),
    onRefusal: z
      .enum(['isolate', 'hold'])
      .default('isolate')
      .describe(
        'After a 400, 413 or 422: `isolate` halves the batch until the refused items stand alone; `hold` holds it.',
      ),
    replaces: names.optional().describe('A destination that is gone from this route. Its batches are sent here first.'),
    ...(targets as Record<never, never>),
  })
  .check(exactlyOneOf(...Object.keys(targets)));
