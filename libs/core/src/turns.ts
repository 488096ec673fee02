/** Runs tasks one at a time, in the order in which they asked. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(turn: () => Promise<T>): Promise<T> {
    const result = this.last.then(turn);
    this.last = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  }
}
