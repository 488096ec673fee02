import { MessageError, MiB } from '#core';
import { unwrapped } from '../wrappers/unwrap';
import type { Unwrapper } from '../wrappers/wrapper';
import { endsPgpMessage } from './pgp-packets';
import { markedKindOf } from './raw-ends';
import type { Sample } from './sample';

/** Whether a packed file ends where a whole one would. It takes no keys. */
export async function endsWrapper(sample: Sample, wrapper: Unwrapper): Promise<boolean> {
  const { head, tail, content } = sample;
  const marked = markedKindOf(head);
  if (marked) return marked.isWhole(tail, content.sizeBytes);
  if (!sample.isScannable) return false;
  const chunks = content.read(0, content.sizeBytes);
  if (wrapper.needsKeys) return endsPgpMessage(chunks);
  try {
    const unpacked = unwrapped({ chunks, wrapper, maxExpandedBytes: 1024 * MiB })[Symbol.asyncIterator]();
    while (!(await unpacked.next()).done);
    return true;
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    return false;
  }
}
