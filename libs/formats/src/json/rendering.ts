import { stringifyJson, type Item } from '#core';
import { encodingNamed } from '../encoding';
import { encodeItem } from '../faults';
import type { Rendered } from '../format';

/** Renders an item as one line of JSON followed by `ending`. */
export function jsonRendering(
  encoding: string,
  ending: string,
): { rendersJson: boolean; render: (item: Item) => Rendered } {
  const { name, encode } = encodingNamed(encoding);
  const rendersJson = name === 'utf-8';
  return {
    rendersJson,
    render({ value, json }) {
      const text = (json ?? stringifyJson(value)) + ending;
      return { data: rendersJson ? text : encodeItem(text, value, encode) };
    },
  };
}
