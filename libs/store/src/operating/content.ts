import { factsOf, outputOf, writerOf, type Layout } from '#batching';
import type { Route } from '#config';
import { isItemId } from '#core';
import { wrapperOfFile, type Wrapper } from '#formats';
import { headAt, requireBlobs, type BatchLocation } from './batches';
import type { Letter } from './dead-letters';
import { Refusal, type RouteAdmin } from './route-admin';

type Writer = ReturnType<typeof writerOf>;

/** Content that is still kept, with the settings that say how to read it. */
export interface Kept {
  settings: Route['read'] | Layout['write'] | { format: 'json' | 'raw' };
  destination?: string;
  sizeBytes: number;
  /** It starts with the format's header. */
  framed: boolean;
  wrapper?: Wrapper;
  chunks(): AsyncIterable<Buffer> | Buffer[];
}

/** A dead item was unpacked with its message. */
export function wrapperOfLetter({ read }: Route, { id, details }: Letter): Wrapper | undefined {
  return isItemId(id) ? undefined : wrapperOfFile(read, details.message.name);
}

export async function contentOfLetter(admin: RouteAdmin, letter: Letter): Promise<Kept> {
  const { content, form } = letter.details;
  if (!content)
    throw new Refusal('purged', `The content of ${letter.id} was not kept: the file had gone, or was too large.`);
  await requireBlobs(admin, letter.id, [content[0]]);
  const to = admin.route.to.find(({ name }) => name === (letter.destinations?.[0] ?? name));
  const forms = { message: admin.route.read, output: to?.write ?? { format: 'raw' as const } };
  return {
    settings: form === 'message' || form === 'output' ? forms[form] : { format: 'json' },
    sizeBytes: content[2],
    framed: form === 'message',
    wrapper: wrapperOfLetter(admin.route, letter),
    chunks: () => admin.payloads.stream(...content),
  };
}

function withoutFrame(writer: Writer): Writer {
  const frame: Writer['frame'] = () => ({ header: Buffer.alloc(0), trailer: Buffer.alloc(0) });
  return Object.assign(Object.create(writer) as Writer, { frame });
}

/**
 * What a receiver gets, before any compression. Header and trailer are left out where they are not one delivery's own:
 * for an open batch, a whole run, or one item of a batch.
 */
export async function contentAt(admin: RouteAdmin, location: BatchLocation): Promise<Kept> {
  const { record, place } = location;
  const { stored } = record;
  const [head, layout] = await Promise.all([headAt(admin, location), admin.store.layouts.get(record.head.layout)]);
  const framed = !!stored && head.count > 0 && (head.each ? head.count === 1 : place === undefined);
  const offset = place ?? 0;
  const facts = factsOf(
    head,
    (stored?.seq ?? 0) + offset,
    stored?.control === undefined ? undefined : stored.control + offset,
  );
  const writer = framed ? writerOf(layout) : withoutFrame(writerOf(layout));
  const { sizeBytes, body } = await outputOf(admin.payloads, writer, head, facts);
  return {
    settings: layout.write,
    destination: head.destination,
    sizeBytes: Math.max(0, sizeBytes),
    framed,
    chunks: typeof body === 'function' ? body : () => [body],
  };
}
