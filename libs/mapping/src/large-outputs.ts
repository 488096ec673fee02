import { formatSize, KiB, MiB } from '#core';
import type { Output } from './mapper';

const LARGE_BYTES = 64 * KiB;
/** They are all in memory at once, and again as they are stored. */
const MOST_BYTES = 128 * MiB;

export const isLarge = ({ data }: Output): boolean => data.length >= LARGE_BYTES;

function areEqual(a: Output['data'], b: Output['data']): boolean {
  return typeof a === 'string' || typeof b === 'string' ? a === b : a.equals(b);
}

/** The large outputs of one item, for many destinations. Those that are equal share their memory. */
export class LargeOutputs {
  private readonly distinct: Output['data'][] = [];
  private bytes = 0;

  constructor(private readonly roomBytes: number) {}

  /** Gives the reason if there is no room for it. There always is for the first. */
  admit(output: Output): string | undefined {
    const equal = this.distinct.find((data) => areEqual(data, output.data));
    if (equal !== undefined) return void (output.data = equal);
    const [bytes, most] = [Buffer.byteLength(output.data), Math.min(MOST_BYTES, this.roomBytes)];
    if (this.bytes > 0 && this.bytes + bytes > most)
      return `its outputs for different destinations add up to more than ${formatSize(most)}. A retry goes on to those that lack it`;
    this.distinct.push(output.data);
    this.bytes += bytes;
    return undefined;
  }
}
