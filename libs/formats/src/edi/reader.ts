import type { OpenReader } from '../format';
import { byteText } from './byte-text';
import type { ReadDialect } from './dialect';
import { Envelopes } from './envelopes';
import { scanner } from './scanner';
import type { EdiReadSettings } from './settings';

export function ediReader(dialect: ReadDialect, settings: EdiReadSettings): OpenReader {
  const codec = byteText(settings.encoding ?? 'utf-8');
  return (sink) => scanner(dialect, codec, settings.maxItemBytes, new Envelopes(dialect, codec, settings, sink));
}
