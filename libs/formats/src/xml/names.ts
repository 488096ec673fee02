import { detached } from '../text/text-stream';
import { PlainFields } from './plain-fields';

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
  /** Set once it has been read as a field whose value is its text: with no prefix, and in no list or object. */
  isText = false;
  plain: PlainFields | undefined;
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

  private knownChild(name: string, previous: ElementName | undefined): ElementName | undefined {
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
    child.plain = new PlainFields(child);
    remembered++;
    (this.children ??= new Map()).set(child.name, child);
    return child;
  }
}

let roots = new WeakMap<object, ElementName>();
let remembered = 0;

/** The name of an item's own element. What is learnt of names holds only under the same `rules`. */
export function itemName(name: string, rules: object): ElementName {
  if (remembered >= MAX_NAMES) [roots, remembered] = [new WeakMap(), 0];
  let root = roots.get(rules);
  if (!root) roots.set(rules, (root = new ElementName('')));
  return root.child(name, undefined);
}
