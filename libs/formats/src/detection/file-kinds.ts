// Names the files that reach a route by mistake, so that none of them is read as rows, or blamed on its encoding.
import { MessageError } from '#core';
import type { OpenReader, Reader } from '../format';
import { wrappers } from '../wrappers/registry';
import type { Wrapper } from '../wrappers/wrapper';
import { zip } from '../wrappers/zip';
import { isEncryptedPgp, isSignedPgp } from './pgp-packets';

/** Enough for the key packet of a PGP message, and for the first names in a zip archive. */
const HEAD_BYTES = 4096;

interface Kind {
  name: string;
  advice: string;
  /** Gets the start of the message with a character for each byte. */
  signature: { test(head: string): boolean };
  /** The formats for which it is content. */
  readBy?: string[];
}

const UNPACK = 'unpack it first';
const SET_KEY = 'set "pgp.key" to decrypt it';
const DECRYPT = 'decrypt it first';
const SAVE = 'save it as xlsx without a password, or as CSV';
const ASK = 'ask the sender for the data itself';
const MARKUP = ['xml', 'idoc-xml', 'lines'];

const starting = (...starts: string[]) => ({ test: (head: string) => starts.some((start) => head.startsWith(start)) });
const text = (start: string) => new RegExp(`^(?:\xef\xbb\xbf)?\\s*${start}`, 'i');
/** A zip archive whose first member has such a name, and that mentions `later`. */
const zipOf = (first: RegExp, later = '') => ({
  test: (head: string) => head.startsWith('PK\x03\x04') && first.test(head.slice(30)) && head.includes(later),
});
const OFFICE_PART = /^(?:\[Content_Types\]\.xml|_rels\/|docProps\/|xl\/|word\/)/;

/** The first that fits counts. A signature is long enough not to occur in records with packed or binary fields. */
const KINDS: Kind[] = [
  { name: 'an armoured PGP message', advice: SET_KEY, signature: text('-----BEGIN PGP MESSAGE') },
  { name: 'PGP armour', advice: 'take the data out of it first', signature: text('-----BEGIN PGP ') },
  { name: 'an encrypted PGP message', advice: SET_KEY, signature: { test: isEncryptedPgp } },
  { name: 'a signed PGP message', advice: 'set "pgp.signedBy" to verify it', signature: { test: isSignedPgp } },
  { name: 'an S/MIME (PKCS #7) message', advice: 'decrypt or unwrap it first', signature: { test: isPkcs7 } },
  { name: 'encrypted with OpenSSL or age', advice: DECRYPT, signature: starting('Salted__', 'age-encryption.org/') },
  { name: 'a Word document (docx)', advice: ASK, signature: zipOf(OFFICE_PART, 'word/') },
  { name: 'an Excel workbook (xlsx)', advice: 'set "format" to xlsx', signature: zipOf(OFFICE_PART), readBy: ['xlsx'] },
  { name: 'an OpenDocument file, such as ods', advice: SAVE, signature: zipOf(/^mimetype/, 'opendocument') },
  {
    name: 'a zip archive',
    advice: 'set "compress" to zip',
    signature: { test: (head) => zip.recognizes(head) },
    readBy: ['xlsx'],
  },
  {
    name: 'an old Excel workbook (xls), or an Office file that is old or has a password',
    advice: SAVE,
    signature: starting('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'),
  },
  { name: 'compressed with bzip2', advice: UNPACK, signature: /^BZh[1-9]1AY&SY/ },
  { name: 'compressed with xz', advice: UNPACK, signature: starting('\xfd7zXZ\0') },
  { name: 'compressed with zstd', advice: UNPACK, signature: starting('\x28\xb5\x2f\xfd') },
  { name: 'a 7z archive', advice: UNPACK, signature: starting('7z\xbc\xaf\x27\x1c') },
  { name: 'a RAR archive', advice: UNPACK, signature: starting('Rar!\x1a\x07') },
  { name: 'a tar archive', advice: UNPACK, signature: { test: (head) => head.startsWith('\0ustar', 256) } },
  { name: 'a PDF document', advice: ASK, signature: /^%PDF-\d/ },
  { name: 'an RTF document', advice: ASK, signature: starting('{\\rtf1') },
  { name: 'a PNG image', advice: ASK, signature: starting('\x89PNG\r\n') },
  { name: 'a JPEG image', advice: ASK, signature: /^\xff\xd8\xff[^]{3}(?:JFIF|Exif)/ },
  { name: 'a Parquet file', advice: 'export it as CSV', signature: starting('PAR1\x15') },
  { name: 'an SQLite database', advice: 'export it as CSV', signature: starting('SQLite format 3\0') },
  { name: 'an HTML page', advice: ASK, signature: text('<(?:!doctype html|html[\\s>])'), readBy: MARKUP },
  { name: 'an XML document', advice: 'check "format"', signature: text('<\\?xml\\s'), readBy: MARKUP },
];

function kindOfWrapper(wrapper: Wrapper): Kind {
  const { name } = wrapper;
  return {
    name: `compressed with ${name}`,
    advice: `set "compress" to ${name}`,
    signature: { test: (head) => wrapper.recognizes(head) },
  };
}

/** Most messages start with a JSON value, which no signature does. */
function startsAsJson(bytes: Buffer): boolean {
  return bytes[0] === 0x5b || (bytes[0] === 0x7b && bytes[1] !== 0x5c);
}

/** Makes readers that fail a message of another kind before they have read any of it. */
export function refusingOtherKinds(format: string, open: OpenReader): OpenReader {
  // Many kinds of document are zip archives, so zip has its place after those.
  const compressions = wrappers.filter((wrapper) => wrapper !== zip).map(kindOfWrapper);
  const kinds = [...compressions, ...KINDS].filter(({ readBy }) => !readBy?.includes(format));
  function check(bytes: Buffer): void {
    if (startsAsJson(bytes)) return;
    const head = bytes.toString('latin1', 0, HEAD_BYTES);
    const kind = kinds.find(({ signature }) => signature.test(head));
    if (kind) throw new MessageError(`it is ${kind.name}, which cannot be read as ${format}; ${kind.advice}`);
  }
  return (sink) => new CheckedReader(open(sink), check);
}

class CheckedReader implements Reader {
  private checked = false;
  private head: Buffer | undefined;

  constructor(
    private readonly reader: Reader,
    private readonly check: (head: Buffer) => void,
  ) {}

  push(chunk: Buffer): void {
    if (this.checked) return this.reader.push(chunk);
    this.head = this.head ? Buffer.concat([this.head, chunk]) : chunk;
    if (this.head.length >= HEAD_BYTES) this.release();
  }

  async *steps(): AsyncIterable<() => void> {
    if (!this.reader.steps) return;
    this.release();
    yield* this.reader.steps();
  }

  end(): void {
    this.release();
    this.reader.end();
  }

  private release(): void {
    const { head } = this;
    if (!head) return;
    this.check(head);
    this.checked = true;
    this.head = undefined;
    this.reader.push(head);
  }
}

function isPkcs7(head: string): boolean {
  return head.startsWith('0') && head.slice(2, 16).includes('\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07');
}
