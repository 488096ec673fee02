// Recognises binary PGP by its first packets. `head` is the start of a message with a character for each byte.
import { constants, inflateRawSync } from 'node:zlib';
import type { Chunks } from '../wrappers/wrapper';

/** The packet types of RFC 9580. */
const PGP = { publicKey: 1, signature: 2, password: 3, onePass: 4, compressed: 8, marker: 10, encrypted: [9, 18, 20] };
const SHORTEST_KEY_BYTES = 40;
const LONGEST_HEADER_BYTES = 6;

interface Packet {
  type: number;
  body: number;
  end: number;
  /** It ends only a part of the body. The length of the next part follows, without a tag. */
  isPartial?: boolean;
}

/** The type of the PGP packet at `at`, and where its body starts and ends. */
function pgpPacket(head: string, at: number): Packet | undefined {
  const header = Buffer.from(head.slice(at, at + LONGEST_HEADER_BYTES).padEnd(LONGEST_HEADER_BYTES, '\0'), 'latin1');
  const [tag = 0, first = 0, second = 0] = header;
  if (tag < 0x80) return undefined;
  const packet = (type: number, lengthBytes: number, length: number) => {
    const body = at + 1 + lengthBytes;
    return { type, body, end: body + length };
  };
  if (tag >= 0xc0) {
    if (first < 192) return packet(tag & 0x3f, 1, first);
    if (first < 224) return packet(tag & 0x3f, 2, (first - 192) * 256 + second + 192);
    if (first === 255) return packet(tag & 0x3f, 5, header.readUInt32BE(2));
    return { ...packet(tag & 0x3f, 1, 2 ** (first & 0x1f)), isPartial: true };
  }
  const lengthBytes = [1, 2, 4, 0][tag & 3] as number;
  return packet((tag >> 2) & 0xf, lengthBytes, lengthBytes > 0 ? header.readUIntBE(1, lengthBytes) : Infinity);
}

function isSessionKey(type: number, body: string): boolean {
  const [version = 0, cipher = 0, derivation = 0] = Buffer.from(body.slice(0, 3), 'latin1');
  if (type === PGP.publicKey) return (version === 3 || version === 6) && body.length >= SHORTEST_KEY_BYTES;
  if (type !== PGP.password) return false;
  if (version !== 4) return (version === 5 || version === 6) && body.length >= SHORTEST_KEY_BYTES;
  return cipher >= 1 && cipher <= 13 && [1, 3, 4].includes(derivation) && body.length >= 12;
}

/** Packets with session keys, and right after them the encrypted data. */
export function isEncryptedPgp(head: string): boolean {
  let keys = 0;
  for (let at = 0; at < head.length;) {
    const packet = pgpPacket(head, at);
    if (!packet) return false;
    const { type, body, end } = packet;
    const version = head.charCodeAt(body);
    if (PGP.encrypted.includes(type)) return keys > 0 && (type === 9 || version === 1 || version === 2);
    if (isSessionKey(type, head.slice(body, end))) keys++;
    else if (type !== PGP.marker || !head.startsWith('PGP', body)) return false;
    at = end;
  }
  // The keys of many recipients fill the head.
  return keys > 2;
}

/** A one-pass signature and then the data, bare or compressed. */
export function isSignedPgp(head: string): boolean {
  const packet = pgpPacket(head, 0);
  if (packet?.type === PGP.onePass)
    return head[packet.body] === '\x03' && packet.end === 15 && pgpPacket(head, 15) !== undefined;
  const method = packet?.type === PGP.compressed ? head.charCodeAt(packet.body) : 0;
  if (!packet || (method !== 1 && method !== 2)) return false;
  try {
    // The second method is zlib, whose header has two bytes.
    const deflated = Buffer.from(head.slice(packet.body + (method === 1 ? 1 : 3)), 'latin1');
    const inner = inflateRawSync(deflated, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, 32);
    return pgpPacket(inner, 0)?.type === PGP.onePass && isSignedPgp(inner);
  } catch {
    return false;
  }
}

/** Whether the bytes end with the last byte of encrypted or compressed data, or of a signature. */
export async function endsPgpMessage(chunks: Chunks): Promise<boolean> {
  let last: Packet | undefined;
  let header = '';
  /** Of the latest packet, or part of one. */
  let leftBytes = 0;
  for await (const chunk of chunks) {
    for (let at = leftBytes; ; at += leftBytes) {
      if (at >= chunk.length) {
        leftBytes = at - chunk.length;
        break;
      }
      header ||= last?.isPartial ? String.fromCharCode(0xc0 | last.type) : '';
      header += chunk.toString('latin1', at, ++at);
      const packet = pgpPacket(header, 0);
      if (!packet) return false;
      leftBytes = 0;
      if (packet.body === header.length) [last, header, leftBytes] = [packet, '', packet.end - packet.body];
    }
  }
  if (!last || last.isPartial || header !== '' || leftBytes > 0) return false;
  return [...PGP.encrypted, PGP.compressed, PGP.signature].includes(last.type);
}
