import type { OpenReader } from '../format';
import { Banners } from './banners';
import { byteText } from './byte-text';
import type { ReadDialect } from './dialect';
import { Envelopes } from './envelopes';
import { nester, type Loops } from './loops';
import { scanner } from './scanner';
import type { EdiReadSettings } from './settings';

export function ediReader(dialect: ReadDialect, settings: EdiReadSettings): OpenReader {
  const codec = byteText(settings.encoding ?? 'utf-8');
  const nest = settings.loops && nester(settings.loops as Loops);
  return (sink) => {
    const envelopes = new Envelopes(dialect, codec, settings, sink, nest);
    return scanner(dialect, codec, settings.maxItemBytes, envelopes, new Banners(dialect, codec, sink));
  };
}
