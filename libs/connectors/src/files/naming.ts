import { candidateName, deliveryTag, fillName, folded, isNumbered } from '../sending/names';
import { nameInUse } from '../sending/outcomes';
import type { Delivery } from '../sending/sender';
import type { Outbox } from './outbox';
import { isOwnFile } from './own-file';

/** The name that a delivery's file is to get. */
export class Naming {
  readonly tag: string;
  name: string;
  private readonly plainName: string;
  private turn = 0;

  constructor(
    private readonly outbox: Outbox,
    readonly delivery: Delivery,
  ) {
    this.tag = deliveryTag(delivery);
    this.name = this.plainName = fillName(outbox.target.name, delivery.names, outbox.target);
  }

  /** No other delivery can want it. */
  get isUnique(): boolean {
    return this.outbox.hasUniqueNames || this.turn > 0;
  }

  get marker(): string | undefined {
    return this.outbox.marker?.of(this.name);
  }

  /** Files with the same name or marker have the same key, and cannot both be in the folder. */
  get key(): string {
    return this.marker ?? this.name;
  }

  /**
   * The path of the file that keeps it from its name. An earlier file's marker does, since it would vouch for this one and
   * then be removed. A suffix need not change a marker's name, so only the plain name is kept back.
   */
  async inTheWay(): Promise<string | undefined> {
    if (await this.outbox.facts(this.name)) return this.name;
    return this.earlierMarker();
  }

  private async earlierMarker(): Promise<string | undefined> {
    const { marker } = this;
    return marker && this.turn === 0 && (await this.outbox.facts(marker)) ? marker : undefined;
  }

  async inUseError(): Promise<Error> {
    return nameInUse((await this.inTheWay()) ?? this.name, this.outbox.target.name);
  }

  /** For `exists: suffix`. */
  takeNext(): void {
    this.name = candidateName(this.plainName, this.tag, ++this.turn);
  }

  /** `version` is that of the delivery's staged file, if that is gone. */
  async check(version?: string): Promise<'free' | 'own' | 'in use'> {
    const { outbox, delivery, name, isUnique } = this;
    const found = await outbox.facts(name);
    if (!found) return (await this.earlierMarker()) ? 'in use' : 'free';
    // Some servers date a file anew when it is renamed, and the store then does not know it. Without `{seq}`, an equal
    // batch of this destination could take it for its own.
    const mayRead = isNumbered(outbox.target.name) ? () => outbox.allowsRereading(this.tag) : undefined;
    return (await isOwnFile(outbox, outbox.names, { delivery, name, isUnique, version, mayRead }, found))
      ? 'own'
      : 'in use';
  }
}

/** Ends before the first file whose name may be that of an earlier one. It can only be checked once that one is there. */
export function untilRepeat<File extends Naming>(files: File[], spelling = folded): File[] {
  const names = new Set<string>();
  const repeat = files.findIndex(({ key }) => names.size === names.add(spelling(key)).size);
  return repeat < 0 ? files : files.slice(0, repeat);
}
