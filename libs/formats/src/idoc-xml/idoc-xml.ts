import { z } from 'zod';
import { isFields, ItemError, setField, type Fields, type Value } from '#core';
import type { Format } from '../format';
import { encodingSetting } from '../settings';
import { endsDocument } from '../xml/completeness';
import { localName } from '../xml/names';
import { XmlReader, type XmlRules } from '../xml/reader';
import { inherited, xmlMeta, xmlNameSetting, xmlWriter } from '../xml/writer';
import { xmlReadSettings } from '../xml/xml';

const CONTROL = 'EDI_DC40';

const format = z.literal('idoc-xml').describe('SAP IDocs as XML, bare or in a SOAP envelope. Each IDOC is an item.');
const readSettings = z.strictObject({ format, ...xmlReadSettings });
const writeSettings = z.strictObject({
  format,
  root: xmlNameSetting
    .optional()
    .describe('The element around the IDocs. Unset, the one they were read in, or their type.'),
  encoding: encodingSetting,
});

export const idocXml: Format<typeof readSettings, typeof writeSettings> = {
  name: 'idoc-xml',
  itemAlone: 'this IDoc, within the elements that it stood in',
  extension: 'xml',
  contentType: 'application/xml',
  isEnveloped: () => true,
  completenessTest: () => endsDocument,
  readSettings,
  writeSettings,

  reader({ encoding, maxItemBytes }, _fields, headerUse) {
    const rules: XmlRules = {
      steps: ['IDOC'],
      anchored: false,
      allowEmpty: false,
      headerUse,
      // A segment is a child of the IDOC, or has SEGMENT="1", or has fields.
      isContainer: ({ fields, hasChildren }, depth) => depth <= 1 || hasChildren || fields?.['@SEGMENT'] !== undefined,
      isArray: ({ key }, container) => container && key !== CONTROL,
      encoding,
      maxItemBytes,
    };
    return (sink) => new XmlReader(rules, sink);
  },

  writer: ({ root, encoding }) =>
    xmlWriter(encoding, (item) => {
      const control = isFields(item.value) ? item.value[CONTROL] : undefined;
      if (!isFields(item.value) || !isFields(control)) throw new ItemError(`the item has no control record ${CONTROL}`);
      if (Array.isArray(item.value.segments)) {
        throw new ItemError('the fields of its segments are not known; give the idoc-flat reader their layouts');
      }
      const meta = xmlMeta(item);
      const parent = meta?.parents.at(-1)?.name;
      const name = root ?? (parent === undefined || localName(parent) === 'Body' ? typeName(control) : parent);
      // Where no prefix is used, those of a SOAP envelope are left behind.
      const declared = Object.entries(inherited(meta?.parents ?? []));
      const xmlns = declared.filter(([key]) => key === 'xmlns' || meta?.markup !== undefined || name.includes(':'));
      return {
        parents: [{ name, xmlns: Object.fromEntries(xmlns) }],
        name: meta?.name ?? 'IDOC',
        value: marked(item.value, { '@BEGIN': '1', [CONTROL]: control }),
        markup: meta?.markup,
      };
    }),
};

function typeName({ CIMTYP, IDOCTYP }: Fields): string {
  const type = CIMTYP || IDOCTYP;
  if (typeof type !== 'string' || type === '') {
    throw new ItemError(`${CONTROL}.IDOCTYP is missing, so the root element has no name; map it, or set "root"`);
  }
  // SAP's spelling of a namespace such as /ACME/ in an XML name.
  return type.replaceAll('/', '_-');
}

/** A copy that starts with `first`, and in which every segment has the attribute that SAP requires. */
function marked(fields: Fields, first: Fields): Fields {
  const segment = (value: Value) => (isFields(value) ? marked(value, { '@SEGMENT': '1' }) : value);
  for (const key of Object.keys(fields)) {
    const value = fields[key] as Value;
    setField(
      first,
      key.includes('/') ? key.replaceAll('/', '_-') : key,
      Array.isArray(value) ? value.map(segment) : segment(value),
    );
  }
  return first;
}
