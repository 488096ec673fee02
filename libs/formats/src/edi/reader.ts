import type { OpenReader } from '../format';
import { Banners } from './banners';
import { byteText } from './byte-text';
import type { ReadDialect } from './dialect';
import { Envelopes } from './envelopes';
import { scanner } from './scanner';
import type { EdiReadSettings } from './settings';

export function ediReader(dialect: ReadDialect, settings: EdiReadSettings): OpenReader {
  const codec = byteText(settings.encoding ?? 'utf-8');
  return (sink) => {
    const envelopes = new Envelopes(dialect, codec, settings, sink);
    return scanner(dialect, codec, settings.maxItemBytes, envelopes, new Banners(dialect, codec, sink));
  };
}
