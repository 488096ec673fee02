import { isMailbox, openMailbox, type Mailbox, type MailboxSource } from '#connectors';
import { errorText, type MessageFacts } from '#core';
import { formatNamed } from '#formats';
import { Frame } from '../accepting/frame';
import { contentOfLetter } from '../operating/content';
import { originalOf } from '../operating/corrections';
import { readDeaths } from '../operating/dead-letters';
import { Refusal, type RouteAdmin } from '../operating/route-admin';
import type { TraceReader } from '../operating/trace-reader';
import { describeMessage, type IntakeView, type TakenFile } from '../splitting/intakes';
import { claimIdOf } from '../taking/taking';
import { findMessage } from './list';

/** A message's bytes as they arrived. `close` must follow, whether or not they were read. */
export interface OriginalMessage {
  name: string;
  sizeBytes: number;
  chunks(): AsyncIterable<Buffer> | Buffer[];
  close?(): Promise<void>;
}

type Content = Omit<OriginalMessage, 'name'>;

/** This process cannot reach the mailbox that may keep an original. */
export class MailboxAwayError extends Error {}

function notKept(why: string): Refusal {
  return new Refusal('purged', `The original is not kept: ${why}.`);
}

async function inFrames({ routeKeys }: RouteAdmin, { id }: IntakeView, place: number): Promise<Content> {
  for (const bytes of await routeKeys.command<Buffer[]>('lrange', `frames:${id}`, [0, -1], { binary: true })) {
    const frame = new Frame(bytes);
    if (place < frame.count) return { sizeBytes: frame.body(place).length, chunks: () => [frame.body(place)] };
    place -= frame.count;
  }
  throw notKept('a message that was sent to Millrace is kept only as its items, once it has been read');
}

/** A source keeps its line when it is renamed. */
async function sourceOf({ route, store }: RouteAdmin, { intake }: IntakeView): Promise<MailboxSource | undefined> {
  const sources = route.from.filter(isMailbox);
  const lines = await Promise.all(sources.map((source) => store.places.knownLineOf(source)));
  const onLine = sources.filter((_, at) => lines[at] === intake.line);
  return [...onLine, ...sources].find(({ name }) => name === intake.source) ?? onLine[0];
}

function whyMissing({ after, archiveFor }: MailboxSource): string {
  if (after === 'delete') return 'its source deletes files once they are read ("after: delete")';
  if (after === 'keep') return 'it has been removed from the mailbox, or changed there';
  return `it has been removed from the archive${archiveFor === undefined ? '' : ', perhaps by "archiveFor"'}, or changed there`;
}

async function inMailbox(admin: RouteAdmin, view: IntakeView, place: number): Promise<Content> {
  const { id, intake } = view;
  const file = view.entries?.[place] as TakenFile;
  if (file.gone) throw notKept('its server removed it when it was read');
  const source = await sourceOf(admin, view);
  if (!source) throw notKept(`the route no longer has the source ${intake.source}`);
  const archivedAs = (JSON.parse(intake.archivedAs ?? '{}') as Record<number, string>)[place];
  let mailbox: Mailbox | undefined;
  const close = async () => mailbox?.close();
  try {
    mailbox = await openMailbox(source);
    const chunks = await mailbox.findTaken(claimIdOf(admin.route.name, id), file, archivedAs);
    if (chunks) return { sizeBytes: file.sizeBytes, chunks, close };
  } catch (error) {
    await close();
    throw new MailboxAwayError(
      `The gateway cannot look for the original in the source ${source.name}: ${errorText(error)}`,
    );
  }
  await close();
  throw notKept(whyMissing(source));
}

/** Refuses, with the reason, if it is not kept. */
export async function openOriginal(traces: TraceReader, id: string): Promise<OriginalMessage> {
  const { admin } = traces;
  const named = ({ name }: MessageFacts, content: Content): OriginalMessage => ({
    ...content,
    name: name === id ? `${id}.${formatNamed(admin.route.read.format).extension}` : name,
  });
  // A message that is dead as a whole is kept as its dead letter's content, also beside a correction.
  const { letter } = await readDeaths(admin, id);
  const first = letter?.details.original ? originalOf(letter) : letter;
  if (first?.details.content && first.details.form === 'message')
    return named(first.details.message, await contentOfLetter(admin, first));

  const { view, place } = await findMessage(traces, id);
  const { facts } = describeMessage(admin.route.name, view, place);
  return named(facts, await (view.intake.kind === 'files' ? inMailbox : inFrames)(admin, view, place));
}
