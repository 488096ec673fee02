import { z } from 'zod';
import { count, id, pageOf, time } from './fields';
import { ItemState } from './traces';

export const MessageState = z.enum(['dead', 'held', 'pending', 'delivered', 'dropped', 'empty']);

/** `GET /api/messages/<id>` */
export const Message = z.object({
  id,
  name: z.string().describe("A file's name. Any other message has its id."),
  path: z.string(),
  source: z.string(),
  receivedAt: time,
  bytes: count.optional().describe('Of a file from a mailbox.'),
  state: MessageState.describe('The first of these that any of its items has. One without items is `empty`.'),
  items: count,
  delivered: count.describe('To every destination that takes them.'),
  dead: count.describe('Dead or discarded. A message that is `unreadable` counts as one.'),
  discarded: count.describe('A part of `dead`.'),
  pending: count,
  held: count.describe('A part of `pending`.'),
  dropped: count.describe('By `drop`, as duplicates, or because their caller had gone.'),
  unreadable: z.literal(true).optional().describe('It is dead as a whole.'),
  unsplit: z.literal(true).optional().describe('It has not been read to its end, so it may have more items.'),
  approximate: z.literal(true).optional().describe('Part of its history is purged, or was too much to follow at once.'),
  bulks: z.array(id).describe('The first 20.'),
  bulkCount: count,
});

/** `GET /api/routes/<route>/messages`, newest first. A page may be short or empty, and still have a `next`. */
export const MessagePage = pageOf(Message);

/** `GET /api/messages/<id>/items`: the dead ones first, and then the others in order. */
export const MessageItem = z.object({
  id,
  state: z.enum([...ItemState.options, 'purged']),
  index: z.record(z.string(), z.array(z.string())).describe('Up to 10 values.'),
  error: z.string().optional().describe('Of a dead one.'),
  discarded: z.literal(true).optional(),
  duplicate: z.literal(true).optional(),
});
export const MessageItemPage = pageOf(MessageItem);

/** `GET /api/messages/<id>/original` */
export const Original = z.object({
  kept: z.boolean(),
  name: z.string().optional(),
  bytes: count.optional(),
  reason: z.string().optional().describe('Why it cannot be downloaded.'),
});

export type MessageState = z.infer<typeof MessageState>;
export type Message = z.infer<typeof Message>;
export type MessagePage = z.infer<typeof MessagePage>;
export type MessageItem = z.infer<typeof MessageItem>;
export type MessageItemPage = z.infer<typeof MessageItemPage>;
export type Original = z.infer<typeof Original>;
