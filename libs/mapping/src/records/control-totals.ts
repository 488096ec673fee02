import type { ReadConfig } from '#config';
import { addDecimals, decimalValue, errorText, MessageError, type Fields, type Item, type Value } from '#core';
import { compileCheck, compileExpression, explainCheck, type Expression } from '#expressions';
import type { ControlSettings, Piece } from '#formats';
import { shareOfTotal } from '../total-share';
import { compileTypes } from '../types/convert';
import { atLine, type Found, type OpenStage, type Stage } from './stage';

interface Controls {
  totals: { name: string; expression: Expression }[];
  checks: Expression[];
  typed: ReturnType<typeof compileTypes>;
}

/** What has been read of a file. */
interface Tally {
  header?: Fields;
  count: number;
  /** In the order of `totals`. */
  sums: string[];
  /** The note on the first record that was left out, which may be why a check fails. */
  dropped?: string;
}

/** Applies `read.totals` and `read.verify`. */
export function controlTotals(read: ReadConfig): OpenStage | undefined {
  const { totals = {}, verify } = read as ControlSettings;
  if (!verify) return undefined;
  const controls: Controls = {
    totals: Object.entries(totals).map(([name, source]) => ({ name, expression: compileExpression(source) })),
    checks: verify.map(compileCheck),
    // An item with an invalid date fails by itself later, and still counts.
    typed: read.types && read.totals ? compileTypes(read.types, { lenient: true }) : (value) => value,
  };
  return () => new Verifier(controls);
}

/** Checks each file of a message: several may have been joined, or packed together. */
class Verifier implements Stage {
  /** Absent after a trailer, until another file starts. */
  private tally: Tally | undefined;

  constructor(private readonly controls: Controls) {
    this.tally = this.newTally();
  }

  async pass(passing: Found[], ends: Piece['ends']): Promise<Found[]> {
    for (const found of passing) {
      if (found.kind === 'drop') {
        if (this.tally) this.tally.dropped ??= found.note;
        continue;
      }
      if (found.kind === 'fault')
        throw new MessageError(`${found.error}. Without that record, the file cannot be verified`);
      if (found.kind === 'header' && this.tally?.header) await this.verify();
      const tally = (this.tally ??= this.newTally());
      if (found.kind === 'item') {
        const adding = this.add(found.item, tally);
        if (adding) await adding;
      } else if (found.kind === 'header') tally.header = found.value;
      else if (found.kind === 'trailer') await this.verify(found.value);
    }
    if (ends) {
      await this.verify();
      this.tally = this.newTally();
    }
    return passing;
  }

  private newTally(): Tally {
    return { count: 0, sums: this.controls.totals.map(() => '0') };
  }

  private typed({ value, line, decimalComma }: Item): Value {
    try {
      return this.controls.typed(value, undefined, decimalComma);
    } catch (error) {
      throw new MessageError(atLine(line, `read.types: ${errorText(error)}`));
    }
  }

  private add(item: Item, tally: Tally): Promise<unknown> | undefined {
    const { header, line } = item;
    const { totals } = this.controls;
    const bindings = { root: this.typed(item), file: { header } };
    const awaited: Promise<void>[] = [];
    tally.count++;
    totals.forEach(({ name, expression: { source, find } }, at) => {
      // Nothing adds nothing, as for an order without lines.
      const take = (share: Value = null) => {
        tally.sums[at] = addDecimals(tally.sums[at] as string, shareOfTotal(share, source));
      };
      const fail = (error: unknown) => {
        throw new MessageError(atLine(line, `read.totals.${name}: ${errorText(error)}`));
      };
      try {
        const share = find(bindings.root, bindings);
        if (share instanceof Promise) awaited.push(share.then(take).catch(fail));
        else take(share);
      } catch (error) {
        awaited.push(Promise.resolve(error).then(fail));
      }
    });
    return awaited.length > 0 ? Promise.all(awaited) : undefined;
  }

  private async verify(trailer?: Fields): Promise<void> {
    if (!this.tally) return;
    const { header, count, sums, dropped } = this.tally;
    this.tally = undefined;
    const totals = Object.fromEntries(
      this.controls.totals.map(({ name }, at) => [name, decimalValue(sums[at] as string)]),
    );
    const bindings = { file: { header, trailer, count, totals } };
    const failures: string[] = [];
    for (const { source, find } of this.controls.checks) {
      try {
        if ((await find(null, bindings)) !== true)
          failures.push(`${source} does not hold: ${await explainCheck(source, bindings)}`);
      } catch (error) {
        failures.push(errorText(error));
      }
    }
    if (failures.length === 0) return;
    const hint = dropped ? `. Not counted is ${dropped}; if it is data, set "keepTotals"` : '';
    throw new MessageError(`verify: ${failures.join('; ')}${hint}`);
  }
}
