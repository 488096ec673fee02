import fc from 'fast-check';
import { ItemError } from '#core';
import { formatNamed, openReader } from '../registry';
import { encodingNamed } from './encoding';
import { encodeMessage, encodingOfMessage } from './message-text';

function namesIn(settings, bytes) {
  const values = [];
  const reader = openReader(settings)({
    item: ({ value }) => values.push(value),
    fault: (error) => values.push(error),
  });
  reader.push(bytes);
  reader.end();
  return values.map((value) => value.name ?? value.segments?.[0].NAD04 ?? value);
}

const interchange = (level, name) =>
  `UNA:+.? 'UNB+${level}:3+US+THEM+260101:1200+1'UNH+1+ORDERS:D:96A:UN'NAD+BY+++${name}'UNT+3+1'UNZ+1+1'\n`;
const anyOf = fc.constantFrom;
const anyName = fc.string({ unit: anyOf(...'aüßÉ®€Łód漢'), minLength: 1, maxLength: 4 });
const anyEncoding = anyOf(undefined, 'utf-8', 'iso-8859-1', 'windows-1252', 'iso-8859-2', 'ibm273');

/** Each with the names that it holds. */
const MESSAGES = {
  csv: anyName.map((name) => [`n,name\n1,${name}\n`, [name]]),
  xml: fc
    .tuple(
      anyOf(
        '',
        ...['UTF-8', 'ISO-8859-1', 'UTF-16', 'IBM273'].map((name) => `<?xml version='1.0' encoding='${name}'?>`),
      ),
      anyName,
    )
    .map(([declaration, name]) => [`${declaration}<a><name>${name}</name></a>`, [name]]),
  edifact: fc
    .array(fc.tuple(anyOf('UNOA', 'UNOC', 'UNOD', 'UNOY'), anyName), { minLength: 1, maxLength: 3 })
    .map((parts) => [parts.map(([level, name]) => interchange(level, name)).join(''), parts.map(([, name]) => name)]),
};

test.each(Object.keys(MESSAGES))('%s text is read and shown with its own characters, or refused', (format) => {
  const property = fc.property(MESSAGES[format], anyEncoding, anyOf('', '\ufeff'), ([text, names], encoding, mark) => {
    const settings = formatNamed(format).readSettings.parse({ format, encoding });
    let bytes;
    try {
      bytes = encodeMessage(settings, mark + text);
    } catch (error) {
      expect(error).toBeInstanceOf(ItemError);
      return expect(() => encodingNamed(encoding).encode(text)).toThrow('has no character');
    }
    expect(namesIn(settings, bytes)).toEqual(names);
    const shown = encodingOfMessage(settings, bytes).decode(bytes);
    for (const name of names) expect(shown).toContain(name);
  });
  fc.assert(property, { seed: 15, numRuns: 400 });
});

test.each([
  ['iso-8859-1', '<?xml version="1.0" encoding="ISO-8859-1"?><a>Müller</a>'],
  ['iso-8859-2', interchange('UNOD', 'Łódź')],
  ['utf-16be', '\ufeffMüller'],
  ['utf-8', '\ufeffMüller'],
  ['utf-8', 'Müller'],
])('a raw message in %s is shown as its text, which gives the same bytes again', (name, text) => {
  const bytes = encodingNamed(name).encode(text);
  const encoding = encodingOfMessage({ format: 'raw' }, bytes);
  expect([encoding.name, encoding.decode(bytes)]).toEqual([name, text]);
  expect(encodeMessage({ format: 'raw' }, text, name)).toEqual(bytes);
});
