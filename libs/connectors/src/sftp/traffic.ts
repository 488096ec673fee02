import type { Socket } from 'node:net';

/**
 * Times a connection's system calls. Small requests and their answers are many, so those of one turn of the event loop
 * leave together. A large file's leave at once, or the server would stand still meanwhile.
 */
export class Traffic {
  /** What is under way of large files. */
  carriedBytes = 0;

  constructor(private readonly socket: Socket) {
    socket.prependListener('data', () => this.gather());
  }

  /** To be called before anything is sent. */
  gather(): void {
    const { socket } = this;
    if (socket.writableCorked || this.carriedBytes > 0) return;
    socket.cork();
    setImmediate(() => socket.uncork());
  }

  /** Moves one block of a large file. */
  async carry<T>(sizeBytes: number, move: () => Promise<T>): Promise<T> {
    this.carriedBytes += sizeBytes;
    try {
      return await move();
    } finally {
      this.carriedBytes -= sizeBytes;
    }
  }
}
