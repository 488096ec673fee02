import { posix } from 'node:path';
import { errorText } from '#core';
import { allEnded } from '../overlap';
import { HoldError } from '../sending/outcomes';
import type { Delivery } from '../sending/sender';
import { DENIED, hasCode, type WholeFile } from './file-system';
import { takenName } from './hidden-names';
import { ignoreRefusal, type Outbox } from './outbox';
import { writeFile } from './transfer';

/** A server that cannot stage files gets no further ones for this long, unless an operator retries a batch. */
const UNFIT_MS = 60_000;
const ADVICE =
  'Set "staging: none" for a server that collects or hides uploads, or give staging a folder that the receiver leaves alone. Then retry the batch.';

/** Writes a destination's hidden files, and learns whether its server leaves them alone. */
export class Staging {
  /** Whether the latest file stayed until it was renamed. Nothing before the first. */
  private works?: boolean;
  /** The server shows no upload, but renames it. A witness would prove nothing there, and could not be removed. */
  private hidesFiles = false;
  private unfit?: { error: HoldError; untilMs: number };
  private latestRetryMs = 0;
  private firstCheck?: Promise<unknown>;

  constructor(
    private readonly outbox: Outbox,
    readonly folder: string,
  ) {}

  pathOf(hiddenName: string): string {
    return posix.join(this.folder, hiddenName);
  }

  get showsFiles(): boolean {
    return !this.hidesFiles;
  }

  /** While this is false, files are staged one at a time, so that a receiver which takes hidden files gets few. */
  async isTrusted(): Promise<boolean> {
    return this.works ?? this.outbox.fs.isOrdinary();
  }

  /** Fails while the server is known to be unfit. */
  admit(retriedMs: number): void {
    if (retriedMs > this.latestRetryMs) [this.latestRetryMs, this.unfit] = [retriedMs, undefined];
    if (this.unfit && this.unfit.untilMs > performance.now()) throw this.unfit.error;
  }

  noteRenamed(): void {
    this.works = true;
  }

  /** A staged file is gone, and nobody has renamed it. Gives the error that holds it and the others of `count`. */
  async noteVanished(hidden: string, count: number): Promise<HoldError> {
    const { fs, location } = this.outbox;
    [this.works, this.hidesFiles] = [false, false];
    const cause = `The staged file ${hidden} went from ${location} before it got its name, so the receiver may have taken it under that hidden name. ${ADVICE}`;
    if (!(await fs.isOrdinary())) this.noteUnfit();
    return new HoldError(cause, count);
  }

  /**
   * Durably writes the witness and the files. False if the server has no use for a witness. After a failure, parts of them
   * may be there. `confirm` fails if another worker has taken over, which may have removed the witness.
   */
  async write(
    witness: string,
    files: { hidden: string; delivery: Delivery }[],
    signal: AbortSignal,
    confirm: () => Promise<void>,
  ): Promise<boolean> {
    const { outbox } = this;
    const { fs } = outbox;
    await outbox.makeSubFolder(this.folder);
    const isOrdinary = await fs.isOrdinary();
    const hasWitness = isOrdinary || (await this.checkInTurn(witness, confirm));
    const writeFiles = async () => {
      const whole: WholeFile[] = [];
      for (const { hidden, delivery } of files) {
        if (Buffer.isBuffer(delivery.body)) whole.push({ path: outbox.at(hidden), content: delivery.body });
        else await writeFile(fs, outbox.at(hidden), delivery.body(), signal);
      }
      await fs.writeAll(whole, signal);
    };
    await allEnded([...(isOrdinary ? [outbox.createEmpty(witness)] : []), writeFiles()]);
    await outbox.syncNames([witness]);
    signal.throwIfAborted();
    return hasWitness;
  }

  /** Deliveries that start together wait for what the first one learns. */
  private async checkInTurn(witness: string, confirm: () => Promise<void>): Promise<boolean> {
    if (!this.works && this.firstCheck) await this.firstCheck;
    this.admit(0);
    if (this.hidesFiles) return false;
    const check = this.check(witness, confirm);
    this.firstCheck ??= check.catch(() => undefined).finally(() => (this.firstCheck = undefined));
    return check;
  }

  /** The witness goes first, so that a server which collects uploads gets an empty file and none of the content. */
  private async check(witness: string, confirm: () => Promise<void>): Promise<boolean> {
    const { outbox } = this;
    await outbox.createEmpty(witness).catch((error: unknown) => {
      if (!hasCode(error, DENIED)) throw error;
      throw new Error(`${errorText(error)}. If the server takes no hidden files, set "staging: none".`);
    });
    const found = await outbox.facts(witness).then(Boolean, ignoreRefusal);
    if (found) return true;
    const rename = () =>
      outbox.fs.rename(outbox.at(witness), outbox.at(takenName(witness))).then(() => true, ignoreRefusal);
    // A server that renames the same file twice only says that it does.
    if (found === false && (await rename()) && !(await rename())) {
      this.hidesFiles = true;
      return false;
    }
    await confirm();
    throw this.noteUnfit();
  }

  private noteUnfit(): HoldError {
    const cause = `A hidden file that is written to ${this.outbox.location} is gone at once, so it cannot get its name. Nothing of this batch was sent. ${ADVICE}`;
    this.works = false;
    this.unfit = { error: new HoldError(cause, Infinity), untilMs: performance.now() + UNFIT_MS };
    return this.unfit.error;
  }
}
