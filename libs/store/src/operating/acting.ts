import { randomUUID } from 'node:crypto';

/** One action of one user. The steps that it takes in the store are recorded as one event, under that user's name. */
export class Acting {
  readonly id = randomUUID();
  /** A step has been sent to the store. */
  begun = false;

  constructor(
    readonly actor: string,
    /** Whether the user still waits for the answer. */
    private readonly isAwaited: () => boolean = () => true,
  ) {}

  /** An action that its user has given up on does not begin. One that has begun is finished. */
  mayStep(): boolean {
    return (this.begun ||= this.isAwaited());
  }
}
