// The character sets that the syntax identifier in EDIFACT's UNB names.
import { isUtf8 } from 'node:buffer';
import { ItemError } from '#core';
import { isCodePage } from '../text/code-pages';
import { encodingNamed, type Encoding } from '../text/encoding';
import { BEYOND_ASCII, type ByteText } from './byte-text';

/** Each with the first version of the syntax that has it. UNOA and UNOB are parts of ASCII. */
const SETS = new Map(
  Object.entries({
    UNOC: { encoding: 'iso-8859-1', version: 3 },
    UNOD: { encoding: 'iso-8859-2', version: 3 },
    UNOE: { encoding: 'iso-8859-5', version: 3 },
    UNOF: { encoding: 'iso-8859-7', version: 3 },
    UNOG: { encoding: 'iso-8859-3', version: 4 },
    UNOH: { encoding: 'iso-8859-4', version: 4 },
    UNOI: { encoding: 'iso-8859-6', version: 4 },
    UNOJ: { encoding: 'iso-8859-8', version: 4 },
    UNOK: { encoding: 'iso-8859-9', version: 4 },
    UNOL: { encoding: 'iso-8859-15', version: 4 },
    UNOY: { encoding: 'utf-8', version: 4 },
    UNOW: { encoding: 'utf-8', version: 4 },
  }),
);

/** A route with one of these says how to read UNOC, and nothing about a sender who names another alphabet. */
const WESTERN = ['iso-8859-1', 'windows-1252'];
/** No part of ISO 8859 has characters here, but the pages of Windows and DOS do. */
const UNASSIGNED = /[\x80-\x9f]/;
/** What Latin-1 such as `É®` or `ß«` gives as UTF-8: phonetic signs and rare scripts, which no sender means. */
const ACCIDENTAL_UTF8 = /[\u0260-\u027f\u0700-\u07ff\p{Cn}]/u;
/** What capitals of Central Europe such as `ÓŁ` or `ĚŠ` give as UTF-8: a letter of another alphabet in a Latin word. */
const MIXED_ALPHABETS = /[A-Za-z][\u0250-\u05ff]|[\u0250-\u05ff][A-Za-z]/;
/** An accent within a Latin word, or another alphabet. Short Cyrillic and Greek words give neither as UTF-8. */
const LIKELY_UTF8 = /[A-Za-z][^\0-\x7f]|[^\0-\x7f][A-Za-z]|[^\0-\u036f]/;
/** UNOX changes between sets with it. */
const ESCAPE = '\x1b';

/** The encoding that a syntax such as `UNOC:3` names. Text under any other is ASCII. */
export function encodingOfSyntax(syntax: string): string | undefined {
  return SETS.get(syntax.slice(0, 4))?.encoding;
}

/** Whether bytes that fit the encoding `named` are valid UTF-8, and give `unicode`, only by chance. */
function isAccidental(unicode: string, named: string): boolean {
  if (ACCIDENTAL_UTF8.test(unicode)) return true;
  if (named === 'iso-8859-5' || named === 'iso-8859-7') return !LIKELY_UTF8.test(unicode);
  return named !== 'iso-8859-1' && MIXED_ALPHABETS.test(unicode);
}

/** How the segments of an interchange are decoded. `codec` has the route's encoding, or UTF-8 unless `isSet`. */
export function textUnder(identifier: string, codec: ByteText, isSet: boolean): ByteText['text'] {
  const { name } = codec.encoding;
  const named = encodingOfSyntax(identifier);
  if (isCodePage(name)) return codec.text;
  const overridden = isSet && (named === undefined || identifier === 'UNOC' || !WESTERN.includes(name));
  if (overridden && named !== 'utf-8') return codec.text;
  const refusal = () =>
    new ItemError(
      `it has bytes that are not valid under ${identifier} (${named ?? 'ASCII'}), which UNB names; ` +
        'set "encoding" to the one it was saved in, such as windows-1252',
    );
  return (raw) => {
    if (identifier === 'UNOX' && raw.includes(ESCAPE))
      throw new ItemError('it changes its character set, as UNOX allows; ask the sender for UNOW or UNOY');
    if (!BEYOND_ASCII.test(raw)) return raw;
    const bytes = Buffer.from(raw, 'latin1');
    // Many senders write UTF-8 whatever their UNB says.
    const unicode = isUtf8(bytes) ? bytes.toString() : undefined;
    if (named === 'utf-8') return unicode ?? (isSet ? codec.text(raw) : fail(refusal()));
    const fits = named !== undefined && !UNASSIGNED.test(raw);
    if (unicode !== undefined && !(fits && isAccidental(unicode, named))) return unicode;
    return (fits ? encodingNamed(named).decode(bytes) : undefined) ?? fail(refusal());
  };
}

function fail(error: Error): never {
  throw error;
}

/** True if a receiver who follows `syntax` reads `text` as it is, once it is written in `output` or else as named. */
export function declares(syntax: string, text: string, output: Encoding | undefined): boolean {
  const named = encodingOfSyntax(syntax);
  // What an identifier from outside the standard stands for is between the partners.
  if (named === undefined) return output !== undefined && output.name !== 'utf-8' && !syntax.startsWith('UNO');
  if (UNASSIGNED.test(text) && named !== 'utf-8') return false;
  try {
    const bytes = encodingNamed(named).encode(text);
    // In EBCDIC, the identifier only says which characters occur.
    return !output || (isCodePage(output.name) ? named !== 'utf-8' : bytes.equals(output.encode(text)));
  } catch (error) {
    if (error instanceof ItemError) return false;
    throw error;
  }
}

/** A syntax of at least `version` that declares `text` in `output`, if there is one. */
export function syntaxDeclaring(text: string, output: Encoding, version: number): string | undefined {
  const sets = [...SETS];
  const [identifier, set] =
    sets.find(([, { encoding }]) => encoding === output.name) ??
    sets.find(([candidate]) => declares(candidate, text, output)) ??
    [];
  return set && `${identifier}:${Math.max(set.version, version)}`;
}
