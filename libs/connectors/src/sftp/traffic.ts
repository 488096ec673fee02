import type { Socket } from 'node:net';

/** Even on a fast network the SSH window lasts longer. */
const REST_MS = 1;

/** A paused socket goes on reading into its buffer, so only its handle can keep answers from waking the process. */
interface Handled {
  _handle: { readStart(): void; readStop(): void } | null;
}

/**
 * Times a connection's system calls. Small requests and their answers are many, so those of one turn of the event loop
 * leave together. A large file's leave at once, or the server would stand still meanwhile.
 */
export class Traffic {
  private readonly underWayBytes = { read: 0, write: 0 };

  constructor(private readonly socket: Socket) {
    socket.prependListener('data', () => {
      this.gather();
      if (this.underWayBytes.write > 0 && this.underWayBytes.read === 0) this.rest();
    });
  }

  /** What is under way of large files. */
  get carriedBytes(): number {
    return this.underWayBytes.read + this.underWayBytes.write;
  }

  /** To be called before anything is sent. */
  gather(): void {
    const { socket } = this;
    if (socket.writableCorked || this.carriedBytes > 0) return;
    socket.cork();
    setImmediate(() => socket.uncork());
  }

  /** Moves one block of a large file. */
  async carry<T>(direction: 'read' | 'write', sizeBytes: number, move: () => Promise<T>): Promise<T> {
    this.underWayBytes[direction] += sizeBytes;
    try {
      return await move();
    } finally {
      this.underWayBytes[direction] -= sizeBytes;
    }
  }

  /** Every few kilobytes of an upload are answered, and to be woken for each answer costs more than to read it. */
  private rest(): void {
    const socket = this.socket as unknown as Handled;
    socket._handle?.readStop();
    setTimeout(() => socket._handle?.readStart(), REST_MS);
  }
}
