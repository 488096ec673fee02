import { ReadableStream, type ReadableStreamDefaultReader } from 'node:stream/web';
import { errorText, formatSize, inBlocks, KiB, MessageError, MiB } from '#core';
import { CHUNK_BYTES } from '../streams';
import { EXPANDERS, joined } from './expansion';
import { idText, keysOf } from './keys';
import { CLOCK_SKEW_MS, KEY_RULES, openpgp, type OpenPgp } from './library';
import type { PgpReading } from './settings';
import { StallGuard } from './stall-guard';

export const ARMOR_START = '-----BEGIN PGP ';
const BLOCK_BYTES = 256 * KiB;
/** The library keeps all but the content in memory. Only a damaged or hostile message has this much of anything else. */
const MOST_OTHER_BYTES = 32 * MiB;
/** The same within a compressed packet, where a few bytes can stand for millions of packets. */
const MOST_OTHER_EXPANDED_BYTES = 2 * MiB;
const MOST_COMPRESSED_PACKETS = 2;
const MOST_SMALL_PACKETS = 100;
/** RFC 9580 has a reader skip these. */
const UNKNOWN_TAGS = Array.from({ length: 24 }, (_, at) => 40 + at);
const UNCOMPRESSED = Buffer.of(0);
const NEVER = () => new Promise<never>(() => {});

type Bytes = AsyncIterable<Uint8Array>;
type Message = OpenPgp.Message<Uint8Array>;

interface Opened {
  reader: ReadableStreamDefaultReader<Uint8Array>;
  signatures: OpenPgp.VerifyMessageResult['signatures'];
}

/**
 * Streams the content of one PGP message. That content may be forged until `finish` has resolved, since the checksum and
 * the signatures follow it. `close` must be called in any case.
 */
export class Decryption {
  private readonly blocks: AsyncGenerator<Buffer>;
  private readonly guard = new StallGuard();
  private opened?: Promise<Opened>;
  private signers: OpenPgp.Key[] = [];
  private contentChunks = 0;
  private compressedPackets = 0;
  private smallPackets = 0;
  /** The library would pass this on in words of its own. */
  private refusal?: MessageError;
  private isClosed = false;

  constructor(
    chunks: AsyncIterable<Buffer>,
    private readonly pgp: PgpReading,
  ) {
    this.blocks = inBlocks(this.input(chunks), BLOCK_BYTES);
  }

  /** It fails at its end if `finish` does. */
  async *content(): AsyncIterable<Buffer> {
    for (let chunk; (chunk = await this.next());) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    await this.finish();
  }

  /** Reads on to the end, and fails unless the message is whole and signed as the settings demand. */
  async finish(): Promise<void> {
    while (await this.next());
    const { signatures } = await (this.opened as Promise<Opened>);
    if (!this.pgp.signedBy) return;
    const own = signatures.filter(({ keyID }) => holds(this.signers, keyID));
    if (signatures.length === 0) throw new MessageError('it is not signed, and pgp.signedBy demands a signature');
    if (own.length === 0)
      throw new MessageError(
        `it is signed by ${idsText(signatures.map(({ keyID }) => keyID))}, which is not in pgp.signedBy`,
      );
    await this.guard.wait(Promise.any(own.map(({ verified }) => verified))).catch((error: unknown) => {
      if (!(error instanceof AggregateError)) throw damaged();
      throw new MessageError(`its PGP signature is not valid: ${errorText(error.errors[0])}`);
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.guard.stop();
    await this.blocks.return(undefined);
  }

  private async next(): Promise<Uint8Array | undefined> {
    const { reader } = await (this.opened ??= this.open());
    const { value } = await this.guard.wait(reader.read()).catch(this.explain);
    this.contentChunks++;
    return value;
  }

  private async open(): Promise<Opened> {
    const { decrypt, verify } = openpgp();
    const decryptionKeys = (await keysOf(this.pgp, 'key')) as OpenPgp.PrivateKey[];
    this.signers = await keysOf(this.pgp, 'signedBy');
    const config = {
      ...KEY_RULES,
      allowUnauthenticatedStream: true,
      maxDecompressedMessageSize: Infinity,
      additionalAllowedPackets: [this.compressedPacket(), ...this.countedPackets()],
    };
    const message = await this.readMessage(config);
    checkRecipients(message, decryptionKeys);
    const date = new Date(Date.now() + CLOCK_SKEW_MS);
    const options = { message, verificationKeys: this.signers, format: 'binary' as const, date, config };
    const opening: Promise<{ data: unknown } & Pick<Opened, 'signatures'>> = this.pgp.key
      ? decrypt({ ...options, decryptionKeys })
      : verify(options);
    const { data, signatures } = await this.guard.wait(opening).catch(this.explain);
    return { reader: (data as ReadableStream<Uint8Array>).getReader(), signatures };
  }

  private async readMessage(config: OpenPgp.PartialConfig): Promise<Message> {
    const first = await this.blocks.next();
    const start = first.done ? Buffer.alloc(0) : first.value;
    const head = start.toString('latin1', 0, 4 * KiB);
    const armorAt = head.indexOf(ARMOR_START);
    const isBinary = head.charCodeAt(0) >= 0x80 && !head.startsWith('\xef\xbb\xbf');
    if (!isBinary && armorAt < 0) throw notPgp();
    if (!isBinary && head.startsWith('SIGNED', armorAt + ARMOR_START.length))
      throw new MessageError('it is clear-signed, which cannot be read; ask for "gpg --sign" instead of "--clearsign"');
    const bytes = this.counted(
      joined(isBinary ? start : start.subarray(armorAt), this.blocks),
      MOST_OTHER_BYTES,
      damaged,
    );
    const reading: Promise<unknown> = isBinary
      ? openpgp().readMessage({ binaryMessage: ReadableStream.from(bytes), config })
      : openpgp().readMessage({ armoredMessage: ReadableStream.from(this.armorText(bytes)), config });
    return this.guard.wait(reading as Promise<Message>).catch(() => {
      throw this.refusal ?? new MessageError('it is not a PGP message, or its start is damaged');
    });
  }

  private async *input(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    this.guard.awaitsInput = true;
    try {
      for await (const chunk of chunks) {
        this.guard.awaitsInput = false;
        yield chunk;
        this.guard.awaitsInput = true;
      }
    } finally {
      this.guard.awaitsInput = false;
    }
  }

  /**
   * Fails once the library has taken `mostBytes` without giving content. After `close` it is left waiting, since an early
   * end would be an error that nothing awaits.
   */
  private async *counted(
    chunks: AsyncIterable<Buffer>,
    mostBytes: number,
    fault: () => MessageError,
  ): AsyncIterable<Buffer> {
    let [takenBytes, contentChunks] = [0, 0];
    for await (const chunk of chunks) {
      if (contentChunks < this.contentChunks) [takenBytes, contentChunks] = [0, this.contentChunks];
      if ((takenBytes += chunk.length) > mostBytes) throw (this.refusal = fault());
      this.guard.noteProgress();
      yield chunk;
      if (this.isClosed) await NEVER();
    }
    if (this.isClosed) await NEVER();
  }

  /** The library would drop a second message without a word. */
  private async *armorText(chunks: AsyncIterable<Buffer>): AsyncIterable<string> {
    let tail = '';
    let starts = 0;
    for await (const chunk of chunks) {
      const text = chunk.toString('latin1');
      if ((starts += (tail + text).split(ARMOR_START).length - 1) > 1)
        throw (this.refusal = new MessageError('it holds several PGP messages; send each as a file of its own'));
      tail = text.slice(1 - ARMOR_START.length);
      yield text;
    }
  }

  /** The library keeps an object for each of these, and hashes all content for each signature. */
  private countedPackets() {
    const count = () => {
      if (++this.smallPackets <= MOST_SMALL_PACKETS) return;
      throw (this.refusal = new MessageError(
        `the PGP message is damaged or altered: it has more than ${MOST_SMALL_PACKETS} packets of signatures or of unknown kinds`,
      ));
    };
    const { OnePassSignaturePacket, SignaturePacket } = openpgp();
    const signatures = [OnePassSignaturePacket, SignaturePacket].map(
      (Packet: { new (): OpenPgp.BasePacket; tag: OpenPgp.enums.packet }) =>
        class extends Packet {
          override read(...args: [Uint8Array]) {
            count();
            return super.read(...args);
          }
        },
    );
    const unknown = UNKNOWN_TAGS.map(
      (tag) =>
        class {
          static readonly tag = tag;
          readonly read = count;
        },
    );
    return [...signatures, ...unknown];
  }

  /** What the library expands by itself cannot be counted, and Node's `DecompressionStream` reads 16,384 chunks ahead. */
  private compressedPacket() {
    const inflated = (packet: Bytes) => ReadableStream.from(this.inflated(packet));
    return class extends openpgp().CompressedDataPacket {
      override read(packet: Uint8Array, ...config: []): Promise<void> {
        if (!(Symbol.asyncIterator in packet)) throw new Error('a second packet of data');
        return super.read(inflated(packet as Bytes) as unknown as Uint8Array, ...config);
      }
    };
  }

  /** The body of a compressed packet, as that of one whose algorithm is "none". */
  private async *inflated(packet: Bytes): Bytes {
    if (++this.compressedPackets > MOST_COMPRESSED_PACKETS)
      throw (this.refusal = new MessageError(
        `the PGP message is compressed more than ${MOST_COMPRESSED_PACKETS} times`,
      ));
    const blocks = inBlocks(packet as AsyncIterable<Buffer>, CHUNK_BYTES);
    const first = await blocks.next();
    if (first.done) return;
    const expand = EXPANDERS.get(first.value[0]);
    if (!expand) throw damaged();
    yield UNCOMPRESSED;
    const expanded = expand(joined(first.value.subarray(1), blocks));
    yield* this.counted(expanded, MOST_OTHER_EXPANDED_BYTES, expandsBesideContent);
  }

  /** Most causes get the same words, so that an answer tells a forger nothing of how far decryption got. */
  private readonly explain = (error: unknown): never => {
    const text = errorText(error);
    if (this.refusal) throw this.refusal;
    if (text.includes('not authenticated'))
      throw new MessageError('it is encrypted without integrity protection (MDC); ask the sender to turn that on');
    if (text.includes('non-preferred'))
      throw new MessageError('it is encrypted with a cipher that pgp.key does not list; ask the sender for AES');
    throw damaged();
  };
}

const notPgp = () => new MessageError('it is not a PGP message, and the route has read.pgp');
const damaged = () => new MessageError('the PGP message is damaged, cut short or altered');
const expandsBesideContent = () =>
  new MessageError(
    `the PGP message is damaged or altered: it expands to more than ${formatSize(MOST_OTHER_EXPANDED_BYTES)} that is not content`,
  );
const holds = (keys: OpenPgp.Key[], id: OpenPgp.KeyID) => keys.some((key) => key.getKeys(id).length > 0);
const idsText = (ids: OpenPgp.KeyID[]) =>
  ids
    .slice(0, 5)
    .map((id) => `key ${idText(id)}`)
    .join(' and ');

function checkRecipients(message: Message, keys: OpenPgp.Key[]): void {
  const ids = message.getEncryptionKeyIDs();
  if (message.packets.findPacket(openpgp().enums.packet.symEncryptedSessionKey) && ids.length === 0)
    throw new MessageError('it is encrypted with a password; ask the sender to encrypt it to your public key');
  if (keys.length === 0) {
    if (ids.length > 0) throw new MessageError('it is encrypted; set pgp.key');
    return;
  }
  if (ids.length === 0) throw new MessageError('it is not encrypted, and pgp.key demands that');
  // A sender may hide the recipient behind zeros.
  if (!ids.some((id) => /^0+$/.test(id.toHex()) || holds(keys, id)))
    throw new MessageError(`it is encrypted to ${idsText(ids)}, which is not in pgp.key`);
}
