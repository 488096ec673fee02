import { ItemError } from '#core';
import { shown } from '../key-text';
import { AMBIGUOUS, SET_DECIMAL, type Evidence } from './number';

/** `message` is the same object for all items of one message. */
export interface InMessage {
  readonly message: object;
}

/** `1.234` has a decimal point by default. It is refused once its message has shown a decimal comma, as in `0,80`. */
export class DecimalMarks {
  /** The first such number of each message. */
  private readonly commas = new WeakMap<object, string>();
  private scope: InMessage = { message: {} };
  private comma: string | undefined;
  private doubtful: { path: string; text: string } | undefined;

  /** `comma` is as `Item.decimalComma`. */
  startItem(scope: InMessage, comma: string | undefined): void {
    this.scope = scope;
    this.comma = comma;
    this.doubtful = undefined;
  }

  notice(evidence: Evidence, path: string, text: string): void {
    if (evidence === 'point before three digits') this.doubtful ??= { path, text };
    else if (evidence === 'decimal comma' && !this.commas.has(this.scope.message))
      this.commas.set(this.scope.message, shown(text));
  }

  checkItem(): void {
    const { doubtful } = this;
    const comma = doubtful && (this.comma ?? this.commas.get(this.scope.message));
    if (!comma) return;
    throw new ItemError(
      `${doubtful.path} is ${shown(doubtful.text)}, which ${AMBIGUOUS}, since the message also has ${comma}. Set ${SET_DECIMAL} before you retry`,
    );
  }
}
