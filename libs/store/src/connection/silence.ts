import type { Redis } from 'ioredis';

const TICK_MS = 500;
const PATIENCE_TICKS = 7;
const UPLOAD_BYTES_PER_TICK = 2 * 1024 * 1024;

/**
 * Cuts the connection of a client whose server owes a reply and sends nothing for about four seconds, or longer behind
 * a large upload. It counts ticks, not time, so a pause of this process is not taken for the server's.
 */
export function cutWhenSilent(client: Redis): void {
  let bytesRead = 0;
  let ticksLeft: number | undefined;
  const timer = setInterval(() => {
    const socket = client.stream as Redis['stream'] | undefined;
    if (!socket || socket.destroyed || client.commandQueue.length === 0) {
      ticksLeft = undefined;
    } else if (ticksLeft === undefined || socket.bytesRead !== bytesRead) {
      bytesRead = socket.bytesRead;
      ticksLeft = PATIENCE_TICKS + Math.floor(socket.writableLength / UPLOAD_BYTES_PER_TICK);
    } else if (--ticksLeft === 0) {
      socket.destroy(new Error('it has stopped answering'));
    }
  }, TICK_MS).unref();
  client.once('end', () => clearInterval(timer));
}
