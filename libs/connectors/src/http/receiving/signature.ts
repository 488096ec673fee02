import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { HttpProblem, secretMatcher } from '#http';
import type { HttpSource } from './settings';

/** A sender may sign more than once with the same secret, as GitHub does with SHA-1 and SHA-256. */
const SIGNATURE_HEADERS = /signature|hmac/;

/** The check of a source's `hmac`. */
export class Signature {
  private readonly header: string;
  private readonly missing: HttpProblem;
  private readonly wrong: HttpProblem;

  constructor(private readonly settings: NonNullable<HttpSource['hmac']>) {
    const { header, algorithm, encoding, prefix } = settings;
    const how = `Send the body's HMAC as "${header}: ${prefix}<${algorithm} in ${encoding}>". Nothing was stored.`;
    const refusal = (cause: string) => new HttpProblem(401, `${cause} ${how}`, {}, { 'www-authenticate': 'HMAC' });
    this.header = header.toLowerCase();
    this.missing = refusal('The request is not signed.');
    this.wrong = refusal('The signature does not match.');
  }

  /** What the headers alone say against the request. */
  objection(headers: IncomingHttpHeaders): HttpProblem | undefined {
    return headers[this.header] === undefined ? this.missing : undefined;
  }

  /** `received` is the body as it came, before any decompression. */
  verify(headers: IncomingHttpHeaders, received: Buffer): HttpProblem | undefined {
    const { algorithm, secret, encoding, prefix } = this.settings;
    const value = String(headers[this.header]);
    const given = value.slice(prefix.length);
    const matches = secretMatcher(createHmac(algorithm, secret).update(received).digest(encoding));
    return value.startsWith(prefix) && matches(encoding === 'hex' ? given.toLowerCase() : given)
      ? undefined
      : this.wrong;
  }

  removeFrom(headers: IncomingHttpHeaders): IncomingHttpHeaders {
    return Object.fromEntries(
      Object.entries(headers).filter(([name]) => name !== this.header && !SIGNATURE_HEADERS.test(name)),
    );
  }
}
