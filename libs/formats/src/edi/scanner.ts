import { ItemError, MessageError, type Fields } from '#core';
import { overLimit } from '../faults';
import type { Reader } from '../format';
import { byteStream } from '../text/byte-stream';
import type { Banners } from './banners';
import type { ByteText } from './byte-text';
import { OPENING_LENGTH, type Opening, type ReadDialect } from './dialect';
import type { SegmentSink } from './envelopes';
import { LineBreaks, SAMPLE_LENGTH } from './line-breaks';
import { segmentParser } from './segment-parser';

const SPACE = 0x20;
/** The raw text of the byte order mark of a file that was joined to another. */
const JOINED_MARK = '\xef\xbb\xbf';

/** Cuts one message into segments, by the delimiters of each of its interchanges. */
export function scanner(
  dialect: ReadDialect,
  codec: ByteText,
  maxBytes: number,
  envelopes: SegmentSink,
  banners: Banners,
): Reader {
  let opening: Opening;
  let parseRaw: (raw: string) => Fields;
  /** The latest segment, without line breaks. */
  let latest = '';
  const lineBreaks = new LineBreaks(dialect, codec.breaks);

  /** Reads a banner or the opening of an interchange, and gives its end. */
  function open(raw: string, start: number): number {
    try {
      const bannerLength = banners.lengthAt(raw, start);
      if (bannerLength > 0) return start + bannerLength;
      opening = dialect.open(raw.slice(start, start + OPENING_LENGTH), codec);
      parseRaw = segmentParser(opening.delimiters, opening.text ?? codec.text);
      banners.opened(opening.delimiters);
    } catch (error) {
      throw error instanceof ItemError ? new MessageError(`segment ${envelopes.count + 1}: ${error.message}`) : error;
    }
    latest = '';
    lineBreaks.begin(raw, start, opening.delimiters);
    envelopes.begin(opening, raw.slice(start, start + opening.length));
    return start + opening.length;
  }

  /** The next terminator that is not released, or -1. */
  function terminatorAt(raw: string, start: number): number {
    const { terminator, release } = opening.delimiters;
    for (let end = raw.indexOf(terminator, start); ; end = raw.indexOf(terminator, end + 1)) {
      let released = false;
      for (let at = end - 1; release !== '' && at >= start; at--) {
        if (raw[at] === release) released = !released;
        else if (raw[at] === terminator || !codec.breaks.includes(raw.charAt(at))) break;
      }
      if (!released) return end;
    }
  }

  function parse(raw: string): Fields | ItemError {
    try {
      return parseRaw(raw);
    } catch (error) {
      if (error instanceof ItemError) return error;
      throw error;
    }
  }

  /** Reads a segment that states the length of its last element. Gives its end, or -1 if more bytes are needed. */
  function takeBinary(raw: string, start: number, flat: string, place: number, last: boolean): number {
    const { element, terminator } = opening.delimiters;
    const parts = flat.split(element, place + 1);
    const [tag] = parts;
    const stated = parts[place - 1] ?? '';
    const fail = (reason: string) => new MessageError(`segment ${envelopes.count + 1}: ${tag}0${place - 1} ${reason}`);
    if (parts.length <= place || !/^\d+$/.test(stated)) throw fail('must give the length of the data that follows it');
    if (Number(stated) > maxBytes) throw fail(`gives a length that ${overLimit(maxBytes)}`);
    let dataStart = start;
    for (let passed = 0; passed < place; passed++) dataStart = raw.indexOf(element, dataStart) + element.length;
    const dataEnd = dataStart + Number(stated);
    let end = dataEnd;
    while (end < raw.length && !raw.startsWith(terminator, end) && codec.breaks.includes(raw.charAt(end))) end++;
    if (end + terminator.length > raw.length) {
      if (last) throw fail(`says ${stated} bytes, but the message ends before them`);
      return -1;
    }
    if (!raw.startsWith(terminator, end)) throw fail(`says ${stated} bytes, but the segment does not end after them`);
    const segment = parse(parts.slice(0, place).join(element));
    if (!(segment instanceof ItemError)) {
      segment[`${tag}0${place}`] = codec.bytes(raw.slice(dataStart, dataEnd)).toString('base64');
    }
    envelopes.segment(segment, raw.slice(start, end));
    return end;
  }

  /** Reads the segment at `start`, and gives its end, or -1 if more bytes are needed. */
  function take(raw: string, start: number, last: boolean): number {
    let end = terminatorAt(raw, start);
    if ((end < 0 ? raw.length : end) - start > maxBytes + OPENING_LENGTH) {
      throw new MessageError(`segment ${envelopes.count + 1} ${overLimit(maxBytes)}, or check its terminator`);
    }
    const unterminated = end < 0;
    if (unterminated && !last) return -1;
    if (unterminated) end = raw.length;
    const whole = raw.slice(start, end);
    const flat = codec.withoutBreaks(whole);
    if (unterminated && !flat.startsWith(dialect.interchange.trailer)) return -1;
    const place = flat.startsWith('B') ? dialect.binary.get(flat.slice(0, 3)) : undefined;
    if (place) return takeBinary(raw, start, flat, place, last);
    if (flat === '') return end;
    latest = flat;
    // Where a line break is the terminator, the only other one is the CR before it.
    if (flat.length === whole.length || codec.breaks.includes(opening.delimiters.terminator)) {
      envelopes.segment(parse(flat), whole);
    } else {
      const spaced = lineBreaks.spaced(flat, raw, start, end, opening.delimiters);
      envelopes.segment(parse(spaced), spaced);
    }
    return end;
  }

  return byteStream(codec.encoding, (bytes, last) => {
    const raw = codec.raw(bytes);
    let start = 0;
    while (start < raw.length) {
      if (raw.charCodeAt(start) <= SPACE || codec.breaks.includes(raw.charAt(start))) start++;
      else if (envelopes.isOpen) {
        const end = take(raw, start, last);
        if (end < 0) break;
        start = end + opening.delimiters.terminator.length;
      } else if (!last && raw.length - start < SAMPLE_LENGTH) break;
      else start = raw.startsWith(JOINED_MARK, start) ? start + JOINED_MARK.length : open(raw, start);
    }
    if (last) envelopes.end(latest + codec.withoutBreaks(raw.slice(start)));
    else lineBreaks.passed(raw, start);
    return start;
  });
}
