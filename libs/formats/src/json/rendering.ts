import { stringifyJson, type Item } from '#core';
import { encodeItem } from '../faults';
import type { Rendered } from '../format';
import { encodingNamed } from '../text/encoding';

/** Renders an item as one line of JSON followed by `ending`. */
export function jsonRendering(
  encoding: string,
  ending: string,
): { rendersJson: boolean; render: (item: Item) => Rendered } {
  const { name, encode } = encodingNamed(encoding);
  const rendersJson = name === 'utf-8';
  return {
    rendersJson,
    render(item) {
      const text = (item.json ?? stringifyJson(item.value)) + ending;
      return { data: rendersJson ? text : encodeItem(text, item.value, encode) };
    },
  };
}
