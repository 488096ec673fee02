import type { IncomingHttpHeaders } from 'node:http';
import { MIMEType } from 'node:util';
import { Busboy } from '@fastify/busboy';
import { formatSize, KiB } from '#core';
import { HttpProblem } from '#http';
import type { PushedMessage } from '../../pushing/partition';

const MOST_PARTS = 1000;
const MOST_FIELD_BYTES = 64 * KiB;
const LONGEST_NAME = 1000;
const HOW = 'Send each file as a part with a filename, as "curl -F file=@orders.csv" does.';

interface Part {
  field: string;
  type: string;
  encoding: string;
}

interface FilePart extends Part {
  /** Without the sender's folders. */
  name?: string;
  chunks: Buffer[];
}

interface FieldPart extends Part {
  value: string;
}

function refusal(status: number, cause: string): HttpProblem {
  return new HttpProblem(status, `${cause} Nothing was stored.`);
}

function broken(cause: string): HttpProblem {
  return refusal(400, `The body is not the multipart/form-data that Content-Type says: ${cause}.`);
}

/** The parser passes over a part that it cannot read without a word, so the parts are counted first. */
function countParts(body: Buffer, contentType: string): number {
  const boundary = new MIMEType(contentType).params.get('boundary');
  if (!boundary) throw broken('Content-Type names no boundary. Let the HTTP client set that header');
  const delimiter = `\r\n--${boundary}`;
  const opensAtOnce = body.toString('latin1', 0, delimiter.length - 2) === delimiter.slice(2);
  let at = opensAtOnce ? -2 : body.indexOf(delimiter, 0, 'latin1');
  if (at === -1) throw broken('its boundary starts no line');
  for (let parts = 0; parts <= MOST_PARTS; parts++) {
    const end = at + delimiter.length;
    const next = body.toString('latin1', end, end + 2);
    if (next === '--') return parts;
    at = body.indexOf(delimiter, end, 'latin1');
    if (at === -1) throw broken('it lacks the closing boundary. It is cut short, or its lines do not end in CR LF');
    if (next !== '\r\n') throw broken('a boundary is not followed by CR LF');
  }
  throw refusal(413, `The form has more than ${MOST_PARTS} parts. Send it as several.`);
}

function parse(body: Buffer, contentType: string): Promise<{ files: FilePart[]; fields: FieldPart[] }> {
  const [files, fields]: [FilePart[], FieldPart[]] = [[], []];
  return new Promise((resolve, reject) => {
    const fail = ({ message }: Error) => reject(broken(message));
    new Busboy({ headers: { 'content-type': contentType }, limits: { fieldSize: MOST_FIELD_BYTES + 1 } })
      .on('file', (field = '', stream, name, encoding, type) => {
        const chunks: Buffer[] = [];
        files.push({ field, type, encoding, name, chunks });
        stream.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', fail);
      })
      .on('field', (field = '', value, _nameIsCut, _valueIsCut, encoding, type) => {
        fields.push({ field, type, encoding, value });
      })
      .on('error', (error) => fail(error as Error))
      .on('finish', () => resolve({ files, fields }))
      .end(body);
  });
}

function decoded(content: Buffer, { field, encoding }: Part): Buffer {
  if (/^(binary|[78]bit)$/.test(encoding)) return content;
  if (encoding !== 'base64')
    throw refusal(415, `The part "${field}" has the Content-Transfer-Encoding ${encoding}. Send binary or base64.`);
  try {
    // Unlike Buffer.from, this does not pass over what is not base64.
    return Buffer.from(atob(content.toString('latin1')), 'latin1');
  } catch {
    throw refusal(400, `The part "${field}" is not the base64 that its Content-Transfer-Encoding says.`);
  }
}

function fileName({ field, name }: FilePart): string | undefined {
  if (name && name.length > LONGEST_NAME)
    throw refusal(400, `The filename of the part "${field}" is longer than ${LONGEST_NAME} characters.`);
  return name?.toWellFormed().replace(/[\p{Cc}\uFFFD]/gu, '_') || undefined;
}

/** `form-<name>` for each field, with a list for one that is repeated. */
function asHeaders(fields: FieldPart[]): Record<string, string | string[]> {
  const headers: Record<string, string | string[]> = {};
  let bytes = 0;
  for (const part of fields) {
    const { field, type } = part;
    if (type.startsWith('multipart/')) throw refusal(415, `The part "${field}" holds parts of its own. ${HOW}`);
    if ((bytes += field.length + Buffer.byteLength(part.value)) > MOST_FIELD_BYTES)
      throw refusal(413, `With "${field}", the form's text fields are over ${formatSize(MOST_FIELD_BYTES)}. ${HOW}`);
    const value = decoded(Buffer.from(part.value), part).toString();
    if (value.includes('\uFFFD')) throw refusal(400, `The field "${field}" is not UTF-8 text. ${HOW}`);
    const name = `form-${field.toWellFormed().toLowerCase()}`;
    const earlier = headers[name];
    headers[name] = earlier === undefined ? value : [earlier, value].flat();
  }
  return headers;
}

/** A message for each file of a multipart/form-data request. Rejects with an HttpProblem unless all of it can be used. */
export async function readForm(body: Buffer, headers: IncomingHttpHeaders): Promise<PushedMessage[]> {
  const contentType = headers['content-type'] ?? '';
  const count = countParts(body, contentType);
  const { files, fields } = await parse(body, contentType);
  if (files.length + fields.length !== count)
    throw broken('a part does not start with a "Content-Disposition: form-data" header and an empty line');

  const common = { ...headers, ...asHeaders(fields) };
  const messages = files.flatMap((file) => {
    const [name, content] = [fileName(file), decoded(Buffer.concat(file.chunks), file)];
    // This is what a browser sends for a file input that was left empty.
    if (!name && content.length === 0) return [];
    const own = { 'content-type': file.type, 'content-length': String(content.length) };
    return { name, body: content, headers: { ...common, ...own } };
  });
  if (messages.length === 0) throw refusal(400, `The form holds no file. ${HOW}`);
  return messages;
}
