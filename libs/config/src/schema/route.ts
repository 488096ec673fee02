import { z } from 'zod';
import { isFields } from '#core';
import { expressionSetting, recordExpressionSetting } from '#expressions';
import { count, localPath, name, names, period, rate, size, text, timeout } from '#settings';
import { destination } from './destination';
import { due } from './due';
import { read } from './format';
import { oneTransportFor } from './transports';

const routeSettings = z.strictObject({
  each: text.optional().describe('A table. There is a route for each row, whose cells are `${each.column}`.'),
  from: z.array(oneTransportFor('push', 'mailbox')).min(1).describe('The sources.'),
  replaces: names.optional().describe('A route that is gone from the configuration. This one finishes its work first.'),
  read: read.describe('The input format. Unset: `json`.'),
  group: recordExpressionSetting
    .optional()
    .describe('Consecutive rows for which it gives one value become one item, `{ key, rows }`.'),
  split: expressionSetting.optional().describe('Gives an array, each element of which becomes an item.'),
  schema: localPath.optional().describe('A JSON Schema file that each item must meet.'),
  drop: expressionSetting.optional().describe('Items that match are counted and left out.'),
  dedupe: z
    .strictObject({
      key: expressionSetting.describe('What makes two items the same.'),
      for: period.prefault('24h').describe('How long a key is remembered.'),
    })
    .optional()
    .describe('A repeated item is counted and left out.'),
  index: z.record(name, expressionSetting).optional().describe('Business keys to search by, such as an order number.'),
  due: due.optional().describe('When messages must have come, or the route is late. It has `by` or `every`.'),
  ceiling: count.default(500).describe('Most files taken from the mailboxes and not yet stored.'),
  perJob: count.default(200).describe('Most files in one split job.'),
  rate: rate.optional().describe('Most messages taken in any such period, from all sources.'),
  concurrency: count.default(4).describe('Split jobs at once, across all replicas.'),
  backlog: z
    .strictObject({
      items: count.default(1_000_000).describe('In items. A message that is not yet split counts as one.'),
      bytes: size.prefault('256MiB').describe('In bytes.'),
    })
    .prefault({})
    .describe('Intake stops when this much waits for a worker or a receiver. Open batches do not count.'),
  reply: z
    .strictObject({
      destination: text.describe('The destination whose answer the caller gets.'),
      timeout: timeout.prefault('90s').describe('A caller that has waited this long gets a 504.'),
      maxWaiting: count.default(100).describe('While this many requests wait, the next gets a 429.'),
      map: z
        .record(text, expressionSetting)
        .optional()
        .describe('An expression over the answer for each field of the reply.'),
    })
    .optional()
    .describe('Makes `POST /in/<route>` wait for an answer.'),
  to: z
    .record(name, destination)
    .refine((to) => Object.keys(to).length > 0, 'needs at least one destination')
    .optional()
    .describe(
      'The destinations, by name. An item goes to every one that it matches. A route that only reads acknowledgements needs none.',
    ),
});

/** The formats that apply when none is named. */
export const DEFAULT_FORMATS = { read: 'json', write: 'ndjson' };

function withFormat(settings: unknown, format: string): unknown {
  return settings === undefined || isFields(settings) ? { format, ...settings } : settings;
}

/** The format decides which other settings exist, so its default is filled in before they are checked. */
export function withDefaultFormats(written: unknown): unknown {
  if (!isFields(written)) return written;
  const output = isFields(written.read) && written.read.format === 'raw' ? 'raw' : DEFAULT_FORMATS.write;
  const read = isFields(written.read) ? written.read : {};
  const acknowledges = (key: string) => isFields(read.acknowledge) && read.acknowledge.to === key;
  const formatOf = (key: string) => (acknowledges(key) && typeof read.format === 'string' ? read.format : output);
  const withWrite = ([key, to]: [string, unknown]) => [
    key,
    isFields(to) ? { ...to, write: withFormat(to.write, formatOf(key)) } : to,
  ];
  return {
    ...written,
    read: withFormat(written.read, DEFAULT_FORMATS.read),
    to: isFields(written.to) ? (Object.fromEntries(Object.entries(written.to).map(withWrite)) as unknown) : written.to,
  };
}

export const route = z.preprocess(withDefaultFormats, routeSettings);
