import type { Writable } from 'node:stream';

/** What is written to the socket in this turn of the event loop leaves in one piece, and so shares the server's fsync. */
export function shareWrite(socket: Writable): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
