import { isFields, ItemError, ownField, UsageError, type Fields } from '#core';
import { encodeItem, failedAt, quoted } from '../faults';
import type { Writer } from '../format';
import { NEWLINES } from '../settings';
import { encodingNamed, textRenderer, type Encoding } from '../text/encoding';
import { fieldText } from '../text/field-text';
import { isAcknowledgement, type Interchange } from './answer';
import { isEnvelopeTag, type Standard } from './dialect';
import type { Origin } from './envelopes';
import { formatter } from './formatter';
import { forEachSegment } from './loops';
import { tagOf, type Delimiters } from './segment';
import { seriesBetween } from './series';
import type { EdiWriteSettings } from './settings';

/** A group's or an interchange's trailer has six digits to count its items. */
const REFERENCE_DIGITS = 6;
export const MAX_COUNT = 10 ** REFERENCE_DIGITS - 1;
/** An item's reference until it has its place in a batch. */
export const FIRST_REFERENCE = '1'.padStart(REFERENCE_DIGITS, '0');
const MAX_PLANS = 10_000;
const JOINED_PIECES = 2048;

/** What every envelope has. An envelope is all that a batch's header and trailer say of its items. */
export interface Parties {
  sender: string;
  receiver: string;
}

export interface Framing {
  count: number;
  control: number;
  /** `CCYYMMDD` and `HHMM`, in UTC. */
  date: string;
  time: string;
  /** Writes a segment without its terminator. */
  format: (segment: Fields) => string;
}

export interface WriteDialect<Envelope extends Parties> extends Standard {
  delimiters: Delimiters;
  /** After this, control numbers start again at 1. */
  maxControl: number;
  /** Where the reference stands in an item's header. */
  referenceOffset: number;
  /** Fails with an `ItemError` if the item does not say enough, or says what an envelope cannot hold. */
  envelopeOf(item: Fields, origin: Origin): Envelope;
  /** How the content of this envelope is written. The `encoding` setting comes before this one. */
  syntaxOf(envelope: Envelope): { repeats: boolean; decimalMark?: string; encoding?: string };
  /** The elements of the item's own header, but for its reference. */
  headerOf(item: Fields, envelope: Envelope): Fields;
  interchangeOf(envelope: Envelope): Omit<Interchange, 'control'>;
  /** The segments before the items and after them, without terminators. */
  frame(envelope: Envelope, framing: Framing): [string[], string[]];
}

/** The value of a field that goes into an envelope, empty if there is none. */
export function given(item: Fields, name: string, maxLength: number): string {
  try {
    const text = fieldText(ownField(item, name) ?? null).trim();
    if (text.length > maxLength) throw new ItemError(`${quoted(text)} is longer than ${maxLength} characters`);
    return text;
  } catch (error) {
    throw failedAt(name, error);
  }
}

export function missing(name: string, settable = true): never {
  throw new ItemError(`the item has no "${name}"; map it${settable ? `, or set "envelope.${name}"` : ''}`);
}

export function isTest(item: Fields, origin: Origin): boolean {
  const test = ownField(item, 'test') ?? origin.test ?? false;
  if (typeof test !== 'boolean') throw new ItemError('"test" must be true or false');
  return test;
}

export function momentOf(timeMs: number): Pick<Framing, 'date' | 'time'> {
  const stamp = new Date(timeMs).toISOString().replace(/\D/g, '');
  return { date: stamp.slice(0, 8), time: stamp.slice(8, 12) };
}

export function ediWriter<Envelope extends Parties>(
  dialect: WriteDialect<Envelope>,
  settings: EdiWriteSettings,
): Writer {
  const { delimiters, item: level } = dialect;
  const marks = Object.values(delimiters).join('');
  if (new Set(marks).size < marks.length || (marks.includes('\n') && delimiters.terminator !== '\n')) {
    throw new UsageError('"delimiters" must all differ, and only the terminator can be a line break');
  }
  const newline = settings.newline === 'none' ? '' : NEWLINES[settings.newline];
  const ending = delimiters.terminator === '\n' ? newline || '\n' : delimiters.terminator + newline;
  const zero = encodingNamed(settings.encoding ?? 'utf-8').encode('0')[0] as number;

  function frame({ envelope, format, encoding }: Plan, count: number, control: number, timeMs: number) {
    const framing = { count, control, ...momentOf(timeMs), format };
    const [header, trailer] = dialect
      .frame(envelope, framing)
      .map((segments) => encoding.encode(segments.join(ending) + ending));
    return { header: header as Buffer, trailer: trailer as Buffer };
  }

  interface Plan {
    envelope: Envelope;
    format: Framing['format'];
    encoding: Encoding;
    rendered: (text: string) => string | Buffer;
  }
  const plans = new Map<string, Plan & { overheadBytes: number }>();
  /** Framing an envelope once proves that every batch in it can be framed. */
  function planOf(key: string | undefined = ''): Plan & { overheadBytes: number } {
    let plan = plans.get(key);
    if (plan) return plan;
    const envelope = JSON.parse(key) as Envelope;
    const { repeats, decimalMark, encoding } = dialect.syntaxOf(envelope);
    const name = settings.encoding ?? encoding ?? 'utf-8';
    const format = formatter(delimiters, repeats, decimalMark);
    const untried = { envelope, format, encoding: encodingNamed(name), rendered: textRenderer(name) };
    const { header, trailer } = frame(untried, MAX_COUNT, dialect.maxControl, 0);
    if (plans.size >= MAX_PLANS) plans.clear();
    plans.set(key, (plan = { ...untried, overheadBytes: header.length + trailer.length }));
    return plan;
  }

  const wrapped = (control: number) => ((control - 1) % dialect.maxControl) + 1;

  let latest: { envelope: Envelope; key: string } | undefined;
  /** Neighbouring items mostly share an envelope, and comparing it costs far less than serialising it. */
  function keyOf(envelope: Envelope): string {
    if (!latest || !sameFields(latest.envelope, envelope)) latest = { envelope, key: JSON.stringify(envelope) };
    return latest.key;
  }

  return {
    render({ value, meta }) {
      const listed = isFields(value) ? ownField(value, 'segments') : undefined;
      if (!isFields(value) || listed == null) missing('segments', false);
      const key = keyOf(dialect.envelopeOf(value, isFields(meta) ? meta : {}));
      const { envelope, format, encoding, rendered } = planOf(key);
      const extra = ownField(value, 'header') ?? {};
      if (!isFields(extra)) throw new ItemError(`"header" must be an object with elements of ${level.header}`);
      const header = Object.assign({ ...extra }, dialect.headerOf(value, envelope));
      header.tag = level.header;
      header[level.control] = FIRST_REFERENCE;
      /** The text and bytes up to the last binary element. */
      const parts: Buffer[] = [];
      let text = format(header) + ending;
      // Text that is only ever appended to keeps every small piece that it was made of.
      const pieces: string[] = [];
      const join = () => (text += pieces.splice(0).join(''));
      const count = forEachSegment(listed, (segment) => {
        const tag = tagOf(segment);
        if (isEnvelopeTag(dialect, tag)) throw new ItemError(`${tag} belongs to the envelope, which is written afresh`);
        const place = dialect.binary.get(tag);
        if (!place) return void (pieces.push(format(segment as Fields), ending) >= JOINED_PIECES && join());
        join();
        const { before, bytes } = binaryOf(segment as Fields, tag, place);
        parts.push(encoding.encode(text + format(before) + delimiters.element), bytes);
        text = ending;
      });
      join();
      text += level.trailer + delimiters.element + (count + 2) + delimiters.element + FIRST_REFERENCE + ending;
      return {
        data: parts.length > 0 ? Buffer.concat([...parts, encoding.encode(text)]) : encodeItem(text, value, rendered),
        envelope: key,
      };
    },
    stamp(data, position) {
      const lastOffset = data.length - ending.length - REFERENCE_DIGITS;
      for (let place = REFERENCE_DIGITS - 1, rest = position; place >= 0; place--, rest = Math.floor(rest / 10)) {
        data[dialect.referenceOffset + place] = data[lastOffset + place] = zero + (rest % 10);
      }
    },
    // A batch that is looked at before it has a number shows zero.
    frame: ({ envelope, count, control = 0, timeMs }) => frame(planOf(envelope), count, wrapped(control), timeMs),
    overheadBytes: (_count, envelope) => (envelope === undefined ? 0 : planOf(envelope).overheadBytes),
    charset: (envelope) => planOf(envelope).encoding.name,
    fits: ({ count }) => count <= MAX_COUNT,
    interchange(key, control) {
      const facts = dialect.interchangeOf(planOf(key).envelope);
      return isAcknowledgement(facts.type) ? undefined : { ...facts, control: String(wrapped(control)) };
    },
    series(key) {
      const { sender, receiver } = planOf(key).envelope;
      return seriesBetween(sender, receiver);
    },
  };
}

function sameFields<Shape extends object>(a: Shape, b: Shape): boolean {
  for (const name in a) if (a[name] !== b[name]) return false;
  for (const name in b) if (!(name in a)) return false;
  return true;
}

/** A binary segment's bytes, and the elements before them with the right length. */
function binaryOf(segment: Fields, tag: string, place: number): { before: Fields; bytes: Buffer } {
  const name = `${tag}0${place}`;
  const { [name]: data = '', ...others } = segment;
  const bytes = Buffer.from(fieldText(data), 'base64');
  if (bytes.toString('base64') !== data) throw new ItemError(`${name} must hold its bytes in Base64`);
  const stray = Object.keys(others).find((other) => other !== 'tag' && other !== 'segments' && other > name);
  if (stray) throw new ItemError(`${quoted(stray)} cannot follow the bytes in ${name}`);
  return { before: { ...others, [`${tag}0${place - 1}`]: bytes.length }, bytes };
}
