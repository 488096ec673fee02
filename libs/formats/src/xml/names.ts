import { detached } from '../text-stream';

const MAX_NAMES = 20_000;
const MAX_NAME_LENGTH = 200;

export function localName(name: string): string {
  const colon = name.indexOf(':');
  return colon < 0 ? name : name.slice(colon + 1);
}

/**
 * An element's name at one place in a document. A parser gives a new string for each tag, and using that as a key costs
 * as much as parsing it. Items mostly repeat the same names in the same order, so each name remembers what came next.
 * This only saves time: results never depend on what was read before.
 */
export class ElementName {
  /** The local name. */
  readonly key: string;
  private children: Map<string, ElementName> | undefined;
  private firstChild: ElementName | undefined;
  private nextSibling: ElementName | undefined;

  /** `rank` is a number that no sibling with another key has, or `NaN`. Names seen later have higher ones. */
  constructor(
    readonly name: string,
    readonly rank = NaN,
  ) {
    this.key = localName(name);
  }

  /** A child that this element has had before. */
  knownChild(name: string, previous: ElementName | undefined): ElementName | undefined {
    const expected = previous ? previous.nextSibling : this.firstChild;
    if (expected?.name === name) return expected;
    const child = this.children?.get(name);
    if (previous) previous.nextSibling = child;
    else this.firstChild = child;
    return child;
  }

  child(name: string, previous: ElementName | undefined): ElementName {
    const known = this.knownChild(name, previous);
    if (known) return known;
    if (remembered >= MAX_NAMES || name.length > MAX_NAME_LENGTH) return new ElementName(detached(name));
    const child = new ElementName(detached(name), name.includes(':') ? NaN : remembered);
    remembered++;
    (this.children ??= new Map()).set(child.name, child);
    return child;
  }
}

let root = new ElementName('');
let remembered = 0;

/** The name of an item's own element. */
export function itemName(name: string): ElementName {
  if (remembered >= MAX_NAMES) [root, remembered] = [new ElementName(''), 0];
  return root.child(name, undefined);
}
