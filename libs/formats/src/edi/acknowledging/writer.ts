// Frames acknowledgements, whose delimiters are their partner's and so belong to the envelope.
import { ItemError } from '#core';
import type { Acknowledgement, Rendered, Writer } from '../../format';
import { NEWLINES } from '../../settings';
import { isCodePage } from '../../text/code-pages';
import { BEYOND_ASCII, byteText } from '../byte-text';
import type { Delimiters } from '../segment';
import { seriesBetween } from '../series';
import type { EdiWriteSettings } from '../settings';
import { FIRST_REFERENCE, MAX_COUNT, momentOf, type Parties, type WriteDialect } from '../writer';
import { rawFormat } from './raw-format';
import type { InterchangeReceipt } from './receipts';

const MAX_PLANS = 10_000;

/** An interchange's acknowledgements. Unless `isKept`, its message is a dead letter, and all of it is rejected. */
export type Acknowledge = (interchange: InterchangeReceipt, isKept: boolean) => Iterable<Acknowledgement>;

export interface AcknowledgementEnvelope<Envelope> extends Parties {
  delimiters: Delimiters;
  /** What is written, in raw text. */
  raw: Envelope;
}

export function acknowledgementWriter<Envelope extends Parties & { type: string }>(
  dialectFor: (delimiters: Delimiters) => WriteDialect<Envelope>,
  settings: EdiWriteSettings,
): Writer {
  const codec = byteText(settings.encoding ?? 'utf-8');
  const newline = settings.newline === 'none' ? '' : NEWLINES[settings.newline];
  const keepsAscii = !isCodePage(codec.encoding.name);
  const [reference, ta1] = [codec.bytes(FIRST_REFERENCE), codec.bytes('TA1')];

  function rawOf(segments: string[], terminator: string): string {
    const ending = terminator === '\n' ? newline || terminator : terminator + newline;
    return segments.join(ending) + ending;
  }

  const plans = new Map<string, ReturnType<typeof newPlan>>();
  function newPlan(key: string) {
    const envelope = JSON.parse(key) as AcknowledgementEnvelope<Envelope>;
    return { ...envelope, dialect: dialectFor(envelope.delimiters), format: rawFormat(envelope.delimiters) };
  }
  function planOf(key = '') {
    let plan = plans.get(key);
    if (plan) return plan;
    if (plans.size >= MAX_PLANS) plans.clear();
    plans.set(key, (plan = newPlan(key)));
    return plan;
  }

  function frame(key: string | undefined, count: number, number: number, timeMs: number) {
    const { raw, dialect, delimiters, format } = planOf(key);
    const control = ((number - 1) % dialect.maxControl) + 1;
    const [header, trailer] = dialect.frame(raw, { count, control, ...momentOf(timeMs), format });
    const bytes = (segments: string[]) => codec.bytes(rawOf(segments, delimiters.terminator));
    return { header: bytes(header), trailer: bytes(trailer) };
  }

  return {
    render() {
      throw new ItemError('this destination takes only acknowledgements');
    },
    renderAcknowledgement({ segments, terminator, envelope }): Rendered {
      const raw = rawOf(segments, terminator);
      return { data: keepsAscii && !BEYOND_ASCII.test(raw) ? raw : codec.bytes(raw), envelope };
    },
    stamp(data, position) {
      if (position === 1 || data.subarray(0, ta1.length).equals(ta1)) return;
      const own = codec.bytes(String(position).padStart(reference.length, '0'));
      for (const offset of [data.indexOf(reference), data.lastIndexOf(reference)]) own.copy(data, offset);
    },
    frame: ({ envelope, count, control = 0, timeMs }) => frame(envelope, count, control, timeMs),
    overheadBytes(_count, envelope) {
      if (envelope === undefined) return 0;
      const { header, trailer } = frame(envelope, MAX_COUNT, planOf(envelope).dialect.maxControl, 0);
      return header.length + trailer.length;
    },
    charset(envelope) {
      const { dialect, raw } = planOf(envelope);
      return settings.encoding ?? dialect.syntaxOf(raw).encoding ?? 'utf-8';
    },
    fits: ({ count }) => count <= MAX_COUNT,
    series(key) {
      const { sender, receiver } = planOf(key);
      return seriesBetween(sender, receiver);
    },
  };
}
