import type { Writer } from '../format';
import { formatNamed, type WriteSettings } from '../registry';
import { encodingNamed } from './encoding';

/** The media type of a batch. It names the charset, as IANA does, unless that is UTF-8. */
export function contentTypeOf(settings: WriteSettings, writer: Writer, envelope: string | undefined): string {
  const { contentType } = formatNamed(settings.format);
  const charset = writer.charset?.(envelope) ?? encodingNamed(settings.encoding as string).name;
  return charset === 'utf-8' ? contentType : `${contentType}; charset=${charset.replace(/^ibm(?=114\d$)/, 'ibm0')}`;
}
