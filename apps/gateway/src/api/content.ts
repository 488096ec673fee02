import { isItemId, KiB, MessageError, type ParsedId } from '#core';
import {
  areRecordsLines,
  cutRecords,
  encodingOfMessage,
  fieldTables,
  formatNamed,
  suffixOf,
  packedIn,
  unwrapped,
} from '#formats';
import {
  contentAt,
  contentOfLetter,
  contentPurged,
  findBatch,
  originalOf,
  readDeaths,
  Refusal,
  type BatchLocation,
  type Kept,
  type RouteAdmin,
  type TraceReader,
} from '#store';
import { journeyOf } from './item-trace';
import type { Content, ContentQuery } from './schemas';
import { trace } from './traces';

const PREVIEW_BYTES = 256 * KiB;
const LONGEST_CHARACTER_BYTES = 4;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

type FixedSettings = Parameters<typeof cutRecords>[0];

async function contentOfOriginal(admin: RouteAdmin, id: string): Promise<Kept> {
  const { letter } = await readDeaths(admin, id);
  const original = letter && originalOf(letter);
  if (original) return contentOfLetter(admin, original);
  throw new Refusal('unknown', `${id} has no original: only a dead letter that came of a correction keeps one.`);
}

/** A dead letter's own content, or its `original`; otherwise, or for a `destination`, what is sent. */
export async function findContent(
  traces: TraceReader,
  id: string,
  parsed: ParsedId,
  query: ContentQuery,
): Promise<Kept> {
  const { admin } = traces;
  const { destination, original } = query;
  if (original) return contentOfOriginal(admin, id);
  if (parsed.kind === 'batch') return contentAt(admin, (await findBatch(traces, id)).at(-1) as BatchLocation);
  const letter = destination === undefined ? (await readDeaths(admin, id)).letter : undefined;
  if (letter) return contentOfLetter(admin, letter);
  if (parsed.kind !== 'item') {
    await trace(traces, id, parsed, { limit: 1 });
    throw new Refusal('purged', `A ${parsed.kind} is kept as its items. Ask for the content of one of those.`);
  }
  const legs = (await journeyOf(traces, id)).passages.toReversed().flatMap((passage) => passage.legs);
  const leg = legs.find((way) => way.destination === (destination ?? way.destination));
  if (leg?.end === 'purged') throw contentPurged(id);
  const location = leg?.locations.at(-1);
  if (location) return contentAt(admin, location);
  throw new Refusal(
    'purged',
    `No content is kept of ${id}, as it is in no batch${destination ? ` for ${destination}` : ''}.`,
  );
}

/** One byte more than a preview, if there is more. `cut` says that reading failed first. */
async function startOf(chunks: ReturnType<Kept['chunks']>): Promise<{ bytes: Buffer; cut?: true }> {
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of chunks) {
      pieces.push(chunk);
      if ((size += chunk.length) > PREVIEW_BYTES) break;
    }
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    return { bytes: Buffer.concat(pieces), cut: true };
  }
  return { bytes: Buffer.concat(pieces, Math.min(size, PREVIEW_BYTES + 1)) };
}

/** `cut` has the records, where lines of text would not show them. */
function recordsView(settings: FixedSettings, bytes: Buffer, { framed, wrapper, sizeBytes }: Kept, truncated: boolean) {
  const contentBytes = !truncated ? bytes.length : wrapper ? Infinity : sizeBytes;
  const recordsIn = (content: Buffer) =>
    cutRecords(settings, content, { framed, sizeBytes: contentBytes - (bytes.length - content.length) });
  const hasMark = bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
  const unmarked = bytes.subarray(hasMark ? BYTE_ORDER_MARK.length : 0);
  return {
    cut: areRecordsLines(settings) ? undefined : [...recordsIn(bytes)],
    tables: fieldTables(settings, recordsIn(unmarked), { framed, whole: !truncated }),
  };
}

export async function preview(id: string, kept: Kept): Promise<Content> {
  const { settings, destination, sizeBytes, selection } = kept;
  const wrapper = kept.wrapper?.needsKeys ? undefined : kept.wrapper;
  const unpacked =
    wrapper &&
    (await startOf(unwrapped(packedIn(wrapper, kept.chunks(), { ...selection, maxExpandedBytes: Infinity }))));
  const { bytes: start, cut } = unpacked?.bytes.length ? unpacked : await startOf(kept.chunks());
  const truncated = cut ?? start.length > PREVIEW_BYTES;
  const bytes = start.subarray(0, PREVIEW_BYTES);
  const encoding = encodingOfMessage(settings, bytes);
  const decode = (piece: Buffer) => {
    let text: string | undefined;
    for (let less = 0; less < (truncated ? LONGEST_CHARACTER_BYTES : 1); less++)
      text ??= encoding.decode(piece, 0, piece.length - less);
    return text;
  };

  const fixed =
    settings.format === 'fixed' && wrapper === kept.wrapper
      ? recordsView(settings as FixedSettings, bytes, kept, truncated)
      : undefined;
  const records = fixed?.cut;
  const pieces = records ?? [bytes];
  const texts = pieces.map(decode);
  const decoded = texts.map((text, at) => text ?? String(pieces[at]));
  // Within a record, what looks like a line end is a byte of a number. EBCDIC ends lines with a character of its own.
  const text = decoded
    .map((piece) => (records ? piece.replace(/[\r\n\u0085]/g, '·') : piece.replaceAll('\u0085', '\n')))
    .join('\n');
  const isExact = pieces.length <= 1 && !texts.includes(undefined) && text === (decoded[0] ?? '');
  const binary = !isExact || (records?.[0]?.length ?? bytes.length) < bytes.length || /[^\P{Cc}\t\n\r]/u.test(text);
  return {
    id,
    destination,
    format: settings.format,
    encoding: encoding.name,
    bytes: sizeBytes,
    text,
    truncated,
    binary,
    tables: fixed?.tables,
    compress: (wrapper ?? kept.sentIn)?.name,
  };
}

/** A file as it was received or delivered. `sizeBytes` is unknown where it is packed on the way. */
export function downloadOf(id: string, kept: Kept) {
  const { settings, wrapper, sentIn, label, fileName, sizeBytes } = kept;
  // What cannot be packed to the same bytes again is given unpacked, and named so.
  const packing = sentIn?.isRepeatable ? sentIn : undefined;
  const name = fileName?.slice(fileName.lastIndexOf('/') + 1);
  const format = formatNamed(settings.format);
  const extension = (isItemId(id) && format.itemExtension) || format.extension;
  const fallback = `${id}.${extension}${suffixOf(wrapper ?? packing)}`;
  return {
    name: name && sentIn === packing ? name : fallback,
    chunks: packing && label ? packing.wrap(kept.chunks(), label) : kept.chunks(),
    sizeBytes: packing ? undefined : sizeBytes,
  };
}
