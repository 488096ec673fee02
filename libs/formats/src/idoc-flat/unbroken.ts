// Flat IDocs without line ends, in which every record has its full length.
import { overLimit } from '../faults';
import type { ItemSink, Reader } from '../format';
import { byteStream } from '../text/byte-stream';
import { isCodePage } from '../text/code-pages';
import { misfit, type Encoding } from '../text/encoding';
import type { LineSink } from '../text/line-splitter';
import { NO_BYTES, withoutMark } from '../text/text-stream';
import { CONTROL, CONTROL_LENGTH, DATA_LENGTH, DATA_OFFSET, unpadded } from './records';

const RECORD_LENGTH = DATA_OFFSET + DATA_LENGTH;
/** More than a line of any record takes. */
const HEAD_BYTES = 4096;
/** A control record up to the start of its IDOCTYP or MESTYP, which tells it from a value that names it. */
const CONTROL_SIGNATURE = /^EDI_DC40(?:_U| {2})[\d ]{19}.{10}(?:.{60})?[A-Z/]/;
const SIGNATURE_LENGTH = 100;
/** What may follow an IDoc: blanks, line ends, the end mark of old programs, or a joined file's byte order mark. */
const FILLER = /^[\s\p{Cc}]*$/u;

/** Reads with `unbroken` if the first line holds more than a control record, and else with `lined`. */
export function byFirstLine(encoding: Encoding, lined: () => Reader, unbroken: () => Reader): Reader {
  let head: Buffer = NO_BYTES;
  let reader: Reader | undefined;

  function start(): Reader {
    const bytes = withoutMark(head.subarray(0, HEAD_BYTES), encoding);
    const text = encoding.decode(bytes) ?? bytes.toString('latin1');
    const [line = ''] = text.split(isCodePage(encoding.name) ? /[\r\n\x85]/ : /[\r\n]/, 1);
    const holdsMore = line.startsWith(CONTROL) && unpadded(line, CONTROL_LENGTH).length >= DATA_OFFSET;
    reader = holdsMore ? unbroken() : lined();
    reader.push(head);
    head = NO_BYTES;
    return reader;
  }

  return {
    push(chunk) {
      if (reader) return reader.push(chunk);
      head = head.length > 0 ? Buffer.concat([head, chunk]) : chunk;
      if (head.length >= HEAD_BYTES) start();
    },
    end: () => (reader ?? start()).end(),
  };
}

/**
 * Cuts a message at its control records, and each IDoc by the lengths of its records, which go to `records`. Since it
 * looks for each control record, an IDoc of a wrong length or with bad bytes fails alone.
 */
export function unbrokenReader(encoding: Encoding, maxItemBytes: number, records: LineSink, sink: ItemSink): Reader {
  const marker = encoding.encode(CONTROL);
  const unit = marker.length / CONTROL.length;
  const signatureBytes = SIGNATURE_LENGTH * unit;
  let count = 0;
  /** The IDoc so far. `text` is unset once it is too large or has bad bytes. */
  let parts: Buffer[] = [];
  let sizeBytes = 0;
  let text: string | undefined = '';

  const isTooLarge = (moreBytes = 0) => sizeBytes + moreBytes > maxItemBytes * unit;

  function add(bytes: Buffer): void {
    sizeBytes += bytes.length;
    if (isTooLarge()) parts = [];
    else parts.push(bytes);
    const more = text === undefined || isTooLarge() ? undefined : encoding.decode(bytes);
    text = more === undefined ? undefined : `${text}${more}`;
  }

  function endIdoc(): void {
    const first = count + 1;
    if (text !== undefined && isWhole(text)) {
      records.line(text.slice(0, CONTROL_LENGTH), ++count, '');
      for (let at = CONTROL_LENGTH; at + RECORD_LENGTH <= text.length; at += RECORD_LENGTH) {
        records.line(text.slice(at, at + RECORD_LENGTH), ++count, '');
      }
      records.end?.();
    } else {
      count += 1 + Math.max(0, Math.round(((text?.length ?? sizeBytes / unit) - CONTROL_LENGTH) / RECORD_LENGTH));
      const cause = isTooLarge() ? overLimit(maxItemBytes) : text === undefined ? misfit(encoding) : wrongLength(text);
      sink.fault(`the IDoc at record ${first} ${cause}`, Buffer.concat(parts));
    }
    [parts, sizeBytes, text] = [[], 0, ''];
  }

  return byteStream(encoding, (bytes, last) => {
    const limit = last ? bytes.length : bytes.length - (bytes.length % unit) - signatureBytes;
    let start = 0;
    for (let at = 0; (at = bytes.indexOf(marker, at + 1)) >= 0 && at < limit;) {
      if (at % unit !== 0) continue;
      add(bytes.subarray(start, at));
      start = at;
      const follows = encoding.decode(bytes.subarray(at, at + signatureBytes)) ?? '';
      if (CONTROL_SIGNATURE.test(follows) || (text !== undefined && isWhole(text))) endIdoc();
    }
    // One character stays, since the search passes over the first.
    const end = last ? limit : limit - unit;
    if (!last && (end <= start || !isTooLarge(end - start))) return start;
    add(bytes.subarray(start, end));
    if (last) endIdoc();
    return end;
  });
}

function isWhole(idoc: string): boolean {
  if (idoc.length < CONTROL_LENGTH) return false;
  return FILLER.test(idoc.slice(idoc.length - ((idoc.length - CONTROL_LENGTH) % RECORD_LENGTH)));
}

function wrongLength({ length }: string): string {
  return (
    `has ${length} characters, but without line ends it needs ${CONTROL_LENGTH} and then ${RECORD_LENGTH} for each ` +
    'segment; it is cut short or not padded, or "encoding" is wrong'
  );
}
