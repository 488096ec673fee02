import { sentRecordsOf, type RouteRules, type SentRecords } from '#batching';
import { FileGoneError, type Mailbox } from '#connectors';
import { KiB, MessageError, whole } from '#core';
import { claimIdOf, describeMessage, type IntakeView, type RouteStore, type TakenFile } from '#store';
import type { InboundMessage, InboundMessages } from './inbound-messages';

/** Small files are fetched ahead of their turn, this many at a time. */
const AHEAD_FILES = 32;
const SMALL_FILE_BYTES = 256 * KiB;
const KEPT_CHANGING =
  'it kept changing for a minute after it was taken, so it was never read to its end. Have its writer rename it in when it is whole';

async function* firstOf(chunks: AsyncIterable<Buffer> | Buffer[], sizeBytes: number): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    if (chunk.length >= sizeBytes) return void (yield chunk.subarray(0, sizeBytes));
    sizeBytes -= chunk.length;
    yield chunk;
  }
}

/**
 * The files of an intake: from their claim in the mailbox, or from the store where the server let them be read once. The
 * one at the path `givenUp` is a dead letter.
 */
export function fileMessages(
  store: RouteStore,
  rules: RouteRules,
  view: IntakeView,
  mailbox: Mailbox,
  givenUp?: string,
): InboundMessages {
  const { route, payloads } = store;
  const files = view.entries as TakenFile[];
  const claimId = claimIdOf(route.name, view.id);
  const fetched = new Map<number, Promise<Buffer | undefined>>();
  let next = 0;

  const read = (file: TakenFile): AsyncIterable<Buffer> =>
    file.copy ? payloads.stream(file.copy, 0, file.sizeBytes) : mailbox.read(claimId, file);

  async function* readAfter(lead: Buffer, file: TakenFile): AsyncIterable<Buffer> {
    yield lead;
    yield* read(file);
  }

  /** A file that is gone is ignored here: the error recurs when the file is split. */
  async function sentOf({ content, facts }: InboundMessage, sentBytes: number): Promise<SentRecords | undefined> {
    const chunks = firstOf(typeof content === 'function' ? content() : [content], sentBytes);
    try {
      return await sentRecordsOf(rules.packed(chunks, facts.name), rules.openRecords, rules.enveloped);
    } catch (error) {
      if (!(error instanceof FileGoneError)) throw error;
    }
  }

  /** For a file that is faulty or blank, or that continues earlier content. */
  async function withEarlierContent(inbound: InboundMessage, file: TakenFile): Promise<InboundMessage> {
    if (file.fault) return { ...inbound, fault: new (file.gone ? FileGoneError : MessageError)(file.fault) };
    if (file.blank) return { ...inbound, isEmpty: true };
    const lead = Buffer.from(file.lead ?? '', 'base64');
    const joined = { ...inbound, content: () => readAfter(lead, file), sizeBytes: lead.length + file.sizeBytes };
    return { ...joined, sent: await sentOf(joined, lead.length + (file.earlier?.sizeBytes ?? 0)) };
  }

  const isPlain = ({ earlier, lead, blank, fault }: TakenFile) => !(earlier ?? lead ?? blank ?? fault);

  return async (place) => {
    for (next = Math.max(next, place); next < Math.min(place + AHEAD_FILES, files.length); next++) {
      const file = files[next] as TakenFile;
      // An error is ignored here: it recurs when the file is streamed.
      if (file.sizeBytes <= SMALL_FILE_BYTES && isPlain(file))
        fetched.set(
          next,
          whole(read(file)).catch(() => undefined),
        );
    }
    const file = files[place] as TakenFile;
    const content = (await fetched.get(place)) ?? (() => read(file));
    fetched.delete(place);
    const { sizeBytes, gone: isOnlyCopy } = file;
    const inbound = { place, ...describeMessage(route.name, view, place), content, sizeBytes, isOnlyCopy };
    if (file.path === givenUp) return { ...inbound, fault: new FileGoneError(KEPT_CHANGING) };
    return isPlain(file) ? inbound : withEarlierContent(inbound, file);
  };
}
