import { MessageError } from '#core';
import type { ItemSink, OpenReader, Reader, RejectionSink } from '../format';
import { Receipts } from './acknowledging/receipts';
import type { Acknowledge } from './acknowledging/writer';
import { Banners } from './banners';
import { byteText } from './byte-text';
import type { ReadDialect } from './dialect';
import { Envelopes } from './envelopes';
import { nester, type Loops } from './loops';
import { scanner } from './scanner';
import type { EdiReadSettings } from './settings';

const NO_SINK: ItemSink = { item() {}, fault() {} };

/** With `acknowledge`, it acknowledges each interchange to a sink that takes that. */
export function ediReader(dialect: ReadDialect, settings: EdiReadSettings, acknowledge?: Acknowledge): OpenReader {
  const codec = byteText(settings.encoding ?? 'utf-8');
  const nest = settings.loops && nester(settings.loops as Loops);
  return (sink) => {
    const envelopes = new Envelopes(dialect, codec, settings, sink, nest);
    const receipts =
      acknowledge &&
      sink.acknowledge &&
      new Receipts(envelopes, dialect, codec, {
        acceptMiscounts: settings.acceptMiscounts,
        take: (receipt) => sink.acknowledge?.(acknowledge(receipt, true)),
      });
    return scanner(dialect, codec, settings.maxItemBytes, receipts ?? envelopes, new Banners(dialect, codec, sink));
  };
}

export function rejectingEdiReader(
  dialect: ReadDialect,
  settings: EdiReadSettings,
  acknowledge: Acknowledge,
  sink: RejectionSink,
): () => Reader {
  const codec = byteText(settings.encoding ?? 'utf-8');
  return () => {
    const receipts = new Receipts(new Envelopes(dialect, codec, settings, NO_SINK), dialect, codec, {
      acceptMiscounts: settings.acceptMiscounts,
      take: (receipt) => sink.acknowledge(acknowledge(receipt, false)),
      onBroken: () => sink.broken(),
    });
    const reader = scanner(dialect, codec, settings.maxItemBytes, receipts, new Banners(dialect, codec, NO_SINK));
    /** Segments can no longer be told apart. */
    let isLost = false;
    function attempt(read: () => void): void {
      try {
        if (!isLost) read();
      } catch (error) {
        if (!(error instanceof MessageError)) throw error;
        isLost = true;
        sink.broken();
      }
    }
    return {
      push: (chunk) => attempt(() => reader.push(chunk)),
      end() {
        attempt(() => reader.end());
        receipts.abandon();
      },
    };
  };
}
