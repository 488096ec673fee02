import { MessageError } from '#core';
import type { Acknowledgement, Reader } from '../../format';
import { piecesOf } from '../../reading-loop';
import { formatNamed, type ReadSettings } from '../../registry';
import type { Packed } from '../../wrappers/unwrap';

/**
 * Reads a dead message once more, to its end, and gives the acknowledgements that reject each of its interchanges. There
 * are none if its content is not what killed it, or if its wrapper or signature does not vouch for that content.
 */
export async function rejectionsOf(packed: Packed, settings: ReadSettings): Promise<Iterable<Acknowledgement>[]> {
  const found: Iterable<Acknowledgement>[] = [];
  let isBroken = false;
  const open = formatNamed(settings.format).rejectingReader?.(settings, {
    acknowledge: (acknowledgements) => found.push(acknowledgements),
    broken: () => (isBroken = true),
  });
  if (!open) return [];
  let reader: Reader | undefined;
  try {
    for await (const { bytes, ends } of piecesOf(packed)) {
      reader ??= open();
      if (bytes.length > 0) reader.push(bytes);
      if (!ends) continue;
      reader.end();
      reader = undefined;
    }
  } catch (error) {
    if (error instanceof MessageError) return [];
    throw error;
  }
  return isBroken ? found : [];
}
