import { factsOf, labelOf, outputOf, sizeOfOutput, writerOf, type BatchHead, type Layout } from '#batching';
import type { Route } from '#config';
import { isItemId } from '#core';
import { packerOf, wrapperOfFile, type Label, type Packer, type Selection, type Unwrapper } from '#formats';
import { headAt, headOfRecord, requireBlobs, type BatchLocation } from './batches';
import type { Letter } from './dead-letters';
import { fileNameAt } from './file-names';
import { Refusal, type RouteAdmin } from './route-admin';

type Writer = ReturnType<typeof writerOf>;

/** Content that is still kept, with the settings that say how to read it. */
export interface Kept {
  settings: Route['read'] | Layout['write'] | { format: 'json' | 'raw' };
  destination?: string;
  sizeBytes: number;
  /** It starts with the format's header. */
  framed: boolean;
  /** What `chunks` are packed in. */
  wrapper?: Unwrapper;
  /** Which of its members are read, and within what limits. */
  selection?: Selection;
  /** What its receiver gets it packed in. `chunks` are not. */
  sentIn?: Packer;
  /** Set with `sentIn`. */
  label?: Label;
  /** The file that it was received or delivered as. */
  fileName?: string;
  chunks(): AsyncIterable<Buffer> | Buffer[];
}

/** A dead item was unpacked with its message. */
export function wrapperOfLetter({ read }: Route, { id, details }: Letter): Unwrapper | undefined {
  return isItemId(id) ? undefined : wrapperOfFile(read, details.message.name);
}

export async function contentOfLetter(admin: RouteAdmin, letter: Letter): Promise<Kept> {
  const { content, form, message } = letter.details;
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
    selection: admin.route.read,
    fileName: form === 'message' && !isItemId(letter.id) && message.name !== message.id ? message.name : undefined,
    chunks: () => admin.payloads.stream(...content),
  };
}

function withoutFrame(writer: Writer): Writer {
  const frame: Writer['frame'] = () => ({ header: Buffer.alloc(0), trailer: Buffer.alloc(0) });
  return Object.assign(Object.create(writer) as Writer, { frame });
}

/**
 * Header and trailer are left out where they are not one delivery's own: for an open batch, a whole run, or one item of a
 * batch. `head` is that of the location alone.
 */
async function framingOf({ store }: RouteAdmin, { record: { stored }, place }: BatchLocation, head: BatchHead) {
  const layout = await store.layouts.get(head.layout);
  const framed = !!stored && head.count > 0 && (head.each ? head.count === 1 : place === undefined);
  const offset = place ?? 0;
  const facts = factsOf(
    head,
    (stored?.seq ?? 0) + offset,
    stored?.control === undefined ? undefined : stored.control + offset,
  );
  const writer = framed ? writerOf(layout) : withoutFrame(writerOf(layout));
  return { layout, framed, facts, writer, sentIn: framed ? packerOf(layout.write) : undefined };
}

/** What a receiver gets, before any compression. */
export async function contentAt(admin: RouteAdmin, location: BatchLocation): Promise<Kept> {
  const head = await headAt(admin, location);
  const { layout, framed, facts, writer, sentIn } = await framingOf(admin, location, head);
  const [{ sizeBytes, body }, fileName] = await Promise.all([
    outputOf(admin.payloads, writer, head, facts),
    framed ? fileNameAt(admin, location) : undefined,
  ]);
  return {
    settings: layout.write,
    destination: head.destination,
    sizeBytes: Math.max(0, sizeBytes),
    framed,
    sentIn,
    label: sentIn && labelOf(layout, facts, fileName),
    fileName,
    chunks: typeof body === 'function' ? body : () => [body],
  };
}

/** The size of what `contentAt` gives, and what that is sent in. Only for one item of several must the content be kept. */
export async function sizeAt(admin: RouteAdmin, location: BatchLocation): Promise<Pick<Kept, 'sizeBytes' | 'sentIn'>> {
  const { record, place } = location;
  const head = place === undefined || record.head.count === 1 ? headOfRecord(record) : await headAt(admin, location);
  const { facts, writer, sentIn } = await framingOf(admin, location, head);
  return { sizeBytes: Math.max(0, sizeOfOutput(writer, head, await writer.frame(facts))), sentIn };
}
