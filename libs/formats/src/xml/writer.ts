import { z } from 'zod';
import { isFields, type Item, type Value } from '#core';
import { encodeItem } from '../faults';
import type { Writer } from '../format';
import { encodingNamed, textRenderer } from '../text/encoding';
import { detached } from '../text/text-stream';
import type { Ancestor, Declarations, Markup, XmlMeta } from './element';
import { checkedName, declarationText, elementText, XML_NAME } from './markup';

export const xmlNameSetting = z
  .string()
  .refine((name) => XML_NAME.test(name), 'this cannot be the name of an XML element');

/** An item as an element, and the elements that its batch is wrapped in. */
export interface Placement {
  parents: Ancestor[];
  name: string;
  value: Value;
  markup: Markup | undefined;
}

/** `undefined` unless the item was read from XML. */
export function xmlMeta({ meta }: Item): XmlMeta | undefined {
  return isFields(meta) && Array.isArray(meta.parents) ? (meta as XmlMeta) : undefined;
}

/** What is declared inside the last of these elements. */
export function inherited(parents: Ancestor[]): Declarations {
  const declarations: Declarations = {};
  for (const { xmlns } of parents) Object.assign(declarations, xmlns);
  return declarations;
}

export function xmlWriter(encodingName: string, place: (item: Item) => Placement): Writer {
  const { name: encoding, encode } = encodingNamed(encodingName);
  const rendered = textRenderer(encodingName);
  const wide = encoding.startsWith('utf-16');
  const declaration = `${wide ? '\ufeff' : ''}<?xml version="1.0" encoding="${wide ? 'UTF-16' : encoding.toUpperCase()}"?>\n`;
  let latest: { envelope: string; header: Buffer; trailer: Buffer } | undefined;

  function framing(envelope = '[]') {
    if (latest?.envelope === envelope) return latest;
    const parents = JSON.parse(envelope) as Ancestor[];
    const opening = parents.map(({ name, xmlns }, index) => {
      return `<${checkedName(name, inherited(parents.slice(0, index + 1)))}${declarationText(xmlns)}>\n`;
    });
    const closing = parents.map(({ name }) => `</${name}>\n`).reverse();
    return (latest = { envelope, header: encode(declaration + opening.join('')), trailer: encode(closing.join('')) });
  }

  return {
    render(item) {
      const { parents, name, value, markup } = place(item);
      // Framing it now lets a bad envelope fail this item, and not its batch.
      const { envelope } = framing(JSON.stringify(parents));
      // Until it is copied, text that was built by appending keeps every small piece that it was made of.
      const text = detached(`${elementText(name, value, markup, inherited(parents))}\n`);
      return { data: encodeItem(text, value, rendered), envelope };
    },
    charset: () => (wide ? 'utf-16' : undefined),
    frame({ envelope }) {
      const { header, trailer } = framing(envelope);
      return { header, trailer };
    },
    overheadBytes(_count, envelope) {
      const { header, trailer } = framing(envelope);
      return header.length + trailer.length;
    },
  };
}
