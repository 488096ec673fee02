import { posix } from 'node:path';
import { errorText, formatSize, MessageError, UnavailableError, type MessageFacts } from '#core';
import type { Chunks, Member, Selection, Unwrapper } from './wrapper';

/** A message's bytes as they came. */
export interface Packed extends Selection {
  chunks: Chunks;
  wrapper: Unwrapper | undefined;
}

/** A message under the limits and the choice of members in a route's `read`. */
export function packedIn(wrapper: Unwrapper | undefined, chunks: Chunks, read: Selection): Packed {
  const { members, maxExpandedBytes, maxArchiveBytes } = read;
  return { chunks, wrapper, members, maxExpandedBytes, maxArchiveBytes };
}

/**
 * Each member, or the message itself if it has no wrapper. One that the caller leaves unread is still checked. Damage and
 * too much content fail with a `MessageError`. An error of `chunks` passes through unchanged, since it says nothing about
 * the message, and so does an `UnavailableError`.
 */
export async function* membersOf({ chunks, wrapper, ...selection }: Packed): AsyncIterable<Member> {
  if (!wrapper) {
    yield { chunks };
    return;
  }
  const { maxExpandedBytes } = selection;
  let sourceError: Error | undefined;
  let bytes = 0;
  const explained = (error: unknown) =>
    sourceError ??
    (error instanceof MessageError || error instanceof UnavailableError
      ? error
      : new MessageError(`it is not valid ${wrapper.name}: ${errorText(error)}`));

  async function* source() {
    let reading = true;
    try {
      for await (const chunk of chunks) {
        reading = false;
        yield chunk;
        reading = true;
      }
    } catch (error) {
      if (reading) sourceError = error as Error;
      throw error;
    }
  }

  async function* bounded(member: Chunks) {
    try {
      for await (const chunk of member) {
        if ((bytes += chunk.length) > maxExpandedBytes) throw expandsTooFar(maxExpandedBytes);
        yield chunk;
      }
    } catch (error) {
      throw explained(error);
    }
  }

  try {
    for await (const member of wrapper.unwrap(source(), selection)) {
      const content = bounded(member.chunks);
      yield { name: member.name, chunks: content };
      while (!(await content.next()).done);
    }
  } catch (error) {
    throw explained(error);
  }
}

/** The content of all members, one after the other. */
export async function* unwrapped(packed: Packed): AsyncIterable<Buffer> {
  for await (const member of membersOf(packed)) yield* member.chunks;
}

/** A member that is passed on whole takes the place of its message's file, in the same folder. */
export function factsOfMember(message: MessageFacts, member: string | undefined): MessageFacts {
  if (member === undefined) return message;
  const { id, source, path, receivedAt, headers } = message;
  return {
    id,
    source,
    name: posix.basename(member),
    path: posix.join(posix.dirname(path), member),
    receivedAt,
    headers,
  };
}

export function expandsTooFar(limit: number): MessageError {
  return new MessageError(
    `it expands to more than the limit of ${formatSize(limit)}; raise "maxExpandedBytes" and send it again`,
  );
}

export function inMember(member: string, error: string): string {
  return `member ${JSON.stringify(member)}: ${error}`;
}
