import { z } from 'zod';
import type { Format } from '../format';
import { encodingName, encodingSetting, maxItemBytesSetting } from '../settings';
import { endsDocument } from './completeness';
import type { Declarations } from './element';
import { localName } from './names';
import { XmlReader, type XmlRules } from './reader';
import { inherited, xmlMeta, xmlNameSetting, xmlWriter } from './writer';

const format = z.literal('xml').describe('An XML document. Each element at the path is an item.');

export const xmlReadSettings = {
  encoding: encodingName.optional().describe('Overrides the encoding that the message declares.'),
  maxItemBytes: maxItemBytesSetting,
};

const readSettings = z.strictObject({
  format,
  path: z
    .string()
    .regex(
      /^\/{0,2}[^/\s[\]@()]+(\/[^/\s[\]@()]+)*\/?$/,
      'a path is element names only, as in /Orders/Order or //Order',
    )
    .optional()
    .describe('The element that repeats, such as /Orders/Order, or //Order at any depth. Unset, the root is the item.'),
  arrays: z.array(z.string()).default([]).describe('Elements that are always a list, even where there is only one.'),
  allowEmpty: z.boolean().default(false).describe('Accepts a message that has other elements but none at the path.'),
  ...xmlReadSettings,
});

const writeSettings = z.strictObject({
  format,
  root: xmlNameSetting.optional().describe('The element around the items. Unset, those they were read in, or "items".'),
  element: xmlNameSetting.optional().describe('The element of an item. Unset, the one it was read from, or "item".'),
  namespaces: z
    .record(z.string().regex(/^[A-Za-z_][\w.-]*$/), z.string().min(1))
    .default({})
    .describe('Namespaces to declare, by prefix. The key "default" is for names without one.'),
  encoding: encodingSetting,
});

export const xml: Format<typeof readSettings, typeof writeSettings> = {
  name: 'xml',
  itemAlone: 'this element, within the elements that it stood in',
  extension: 'xml',
  contentType: 'application/xml',
  isEnveloped: () => true,
  completenessTest: () => endsDocument,
  hasTextItems: true,
  readSettings,
  writeSettings,

  reader({ path = '/*', arrays, allowEmpty, encoding, maxItemBytes }, _fields, headerUse) {
    const listed = new Set(arrays.map(localName));
    const rules: XmlRules = {
      steps: path.split('/').filter(Boolean).map(localName),
      anchored: /^\/[^/]/.test(path),
      isContainer: () => false,
      isArray: ({ key }) => listed.size > 0 && listed.has(key),
      lists: listed,
      headerUse,
      allowEmpty,
      encoding,
      maxItemBytes,
    };
    return (sink) => new XmlReader(rules, sink);
  },

  writer({ root, element, namespaces, encoding }, { batched }) {
    const configured: Declarations = {};
    for (const [prefix, uri] of Object.entries(namespaces))
      configured[prefix === 'default' ? 'xmlns' : `xmlns:${prefix}`] = uri;

    return xmlWriter(encoding, (item) => {
      const { value } = item;
      const meta = xmlMeta(item);
      const name = element ?? meta?.name ?? 'item';
      const [outermost, ...inner] = meta?.parents ?? [];
      if (batched && root === undefined && outermost) {
        const parents = [{ name: outermost.name, xmlns: { ...configured, ...outermost.xmlns } }, ...inner];
        return { parents, name, value, markup: meta?.markup };
      }
      // Away from the elements that it was read in, an item declares for itself what it inherited from them.
      const wrapped = batched || root !== undefined;
      const xmlns = { ...(wrapped ? {} : configured), ...inherited(meta?.parents ?? []), ...meta?.markup?.xmlns };
      const parents = wrapped ? [{ name: root ?? 'items', xmlns: configured }] : [];
      return { parents, name, value, markup: { ...meta?.markup, xmlns } };
    });
  },
};
