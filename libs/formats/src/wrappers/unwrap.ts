import { errorText, formatSize, MessageError } from '#core';
import type { Chunks, Wrapper } from './wrapper';

/** A message's bytes as they came. */
export interface Packed {
  chunks: Chunks;
  wrapper: Wrapper | undefined;
  /** For all members together. */
  maxExpandedBytes: number;
}

/**
 * The content of each member, or of the message itself if it has no wrapper. Damage and too much content fail with a
 * `MessageError`. An error of `chunks` passes through unchanged, since it says nothing about the message.
 */
export async function* membersOf({ chunks, wrapper, maxExpandedBytes }: Packed): AsyncIterable<Chunks> {
  if (!wrapper) {
    yield chunks;
    return;
  }
  let sourceFailed = false;
  let bytes = 0;
  const explained = (error: unknown) =>
    sourceFailed || error instanceof MessageError
      ? error
      : new MessageError(`it is not valid ${wrapper.name}: ${errorText(error)}`);

  async function* source() {
    let reading = true;
    try {
      for await (const chunk of chunks) {
        reading = false;
        yield chunk;
        reading = true;
      }
    } catch (error) {
      sourceFailed = reading;
      throw error;
    }
  }

  async function* bounded(member: AsyncIterable<Buffer>) {
    try {
      for await (const chunk of member) {
        if ((bytes += chunk.length) > maxExpandedBytes) throw tooLarge(maxExpandedBytes);
        yield chunk;
      }
    } catch (error) {
      throw explained(error);
    }
  }

  try {
    for await (const member of wrapper.unwrap(source())) yield bounded(member);
  } catch (error) {
    throw explained(error);
  }
}

/** The content of all members, one after the other. */
export async function* unwrapped(packed: Packed): AsyncIterable<Buffer> {
  for await (const member of membersOf(packed)) yield* member;
}

function tooLarge(limit: number): MessageError {
  return new MessageError(
    `it expands to more than the limit of ${formatSize(limit)}; raise "maxExpandedBytes" and send it again`,
  );
}
