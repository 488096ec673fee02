import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { shortHash } from '#core';
import type { HttpProblem } from '#runtime';
import type { Posted } from '#store';
import type { Caller } from './door';
import { refuse } from './respond';

/** 84 bits: among a hundred million keys, two are taken for one with a chance of less than one in a billion. */
const KEY_LENGTH = 14;
/** 36 bits, which only have to tell apart the bodies that one key is used with. */
const DIGEST_LENGTH = 6;

type OnAccepted = (post: Post, id: string, repeat: boolean) => void;

/** Of a form's files and fields. A repeat has other boundaries, so they do not count. */
function digestOfForm(files: Posted[]): string {
  const fields = Object.entries(files[0]?.headers ?? {}).filter(([name]) => name.startsWith('form-'));
  const hash = createHash('sha256').update(
    JSON.stringify([fields, files.map(({ name, body }) => [name, body.length])]),
  );
  for (const { body } of files) hash.update(body);
  return hash.digest('base64url').slice(0, DIGEST_LENGTH);
}

/** A request whose body has been read. Its messages are the `files` of a form, or else that body. */
export class Post implements Caller {
  readonly messages: Posted[];
  readonly bytes: number;
  readonly isForm: boolean;
  readonly key?: string;
  readonly digest?: string;

  constructor(
    body: Buffer,
    headers: IncomingHttpHeaders,
    files: Posted[] | undefined,
    readonly response: ServerResponse,
    private readonly onAccepted: OnAccepted,
  ) {
    this.messages = files ?? [{ body, headers }];
    this.bytes = files ? files.reduce((sum, file) => sum + file.body.length, 0) : body.length;
    this.isForm = !!files;
    const key = headers['idempotency-key'];
    if (!key) return;
    this.key = shortHash(String(key), KEY_LENGTH);
    this.digest = files ? digestOfForm(files) : shortHash(body, DIGEST_LENGTH);
  }

  accepted(id: string, repeat: boolean): void {
    this.onAccepted(this, id, repeat);
  }

  refused(problem: HttpProblem): void {
    refuse(this.response, problem);
  }
}
