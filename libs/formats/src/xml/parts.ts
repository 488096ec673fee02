import { isFields, type Item, type Value } from '#core';
import { childId, type XmlMeta } from './element';
import { xmlMeta } from './writer';

/**
 * For those of `parts` that are elements within an XML item, the `meta` that they would have had if they had been read
 * as items themselves. Parts that an expression built, and elements that hold only text, have none.
 */
export function metaOfParts(item: Item, parts: readonly Value[]): Map<Value, XmlMeta> {
  const wanted = new Set(parts);
  const found = new Map<Value, XmlMeta>();

  function visit(value: Value, meta: XmlMeta): void {
    if (!isFields(value)) return;
    if (wanted.has(value)) return void found.set(value, meta);
    const { name, markup } = meta;
    const parents = [...meta.parents, { name, ...(markup?.xmlns && { xmlns: markup.xmlns }) }];
    for (const [key, children] of Object.entries(value)) {
      (Array.isArray(children) ? children : [children]).forEach((child, index) => {
        const own = markup?.children?.[childId(key, index)];
        visit(child, { parents, name: own?.name ?? key, ...(own && { markup: own }) });
      });
    }
  }

  const meta = xmlMeta(item);
  if (meta) visit(item.value, meta);
  return found;
}
