import { readFileSync } from 'node:fs';
import type { Dispatcher } from 'undici';
import { inBlocks, onAbort } from '#core';
import { openPool } from '#http';
import type { Delivery } from '../../sending/sender';
import type { HttpTarget } from './settings';

/** The time allowed starts again whenever this much has moved, so that a large body gets through and a trickle does not. */
const PROGRESS_BYTES = 256 * 1024;
const MAX_ERROR_BYTES = 16 * 1024;
const NO_BODY = Buffer.alloc(0);

export interface Request {
  method: string;
  path: string;
  /** Names and values in turn. */
  headers: string[];
  body?: Delivery['body'];
  sizeBytes?: number;
  timeoutMs: number;
  maxResponseBytes: number;
  signal?: AbortSignal;
  onSent?: () => void;
}

export interface Response {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  /** Why `body` is only the start of what the server meant to send. */
  flaw?: string;
}

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** Each new connection reads the TLS files, and so uses a renewed certificate. */
export function openTargetPool(
  origin: string,
  target: HttpTarget,
  connections: number,
  alsoTrusted: readonly string[] = [],
) {
  const read = (file?: string) => (file === undefined ? undefined : readFileSync(file, 'utf8'));
  const tls = () => {
    const [ca, cert, key] = [target.tls?.ca, target.tls?.cert, target.tls?.key].map(read);
    return { ca: ca && [ca, ...alsoTrusted], cert, key };
  };
  return openPool(origin, { connections, connectTimeoutMs: target.timeout, tls });
}

class Exchange implements Dispatcher.DispatchHandler {
  private readonly timer: NodeJS.Timeout;
  private readonly chunks: Buffer[] = [];
  private controller?: Dispatcher.DispatchController;
  private status = 0;
  private headers: Response['headers'] = {};
  private receivedBytes = 0;
  private uploading = false;
  private settled = false;
  private readonly stopListening?: () => void;

  constructor(
    private readonly request: Request,
    private readonly resolve: (response: Response) => void,
    private readonly reject: (error: Error) => void,
  ) {
    this.timer = setTimeout(() => this.stop(`timed out after ${request.timeoutMs} ms`), request.timeoutMs);
    this.stopListening = request.signal && onAbort(request.signal, () => this.stop('the transfer was stopped'));
  }

  start(pool: Dispatcher): void {
    const { method, path, body } = this.request;
    let { headers } = this.request;
    let content: unknown = body;
    if (typeof body === 'function' || (body && body.length > PROGRESS_BYTES)) {
      const sizeBytes = typeof body === 'function' ? this.request.sizeBytes : body.length;
      if (sizeBytes !== undefined) headers = [...headers, 'content-length', String(sizeBytes)];
      this.uploading = true;
      content = this.upload(body, sizeBytes ?? Infinity);
    }
    // The types of undici leave out the async iterables that it takes. It would send an idempotent request twice.
    pool.dispatch({ method, path, headers, body: content as Buffer | undefined, idempotent: false }, this);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.settled) controller.abort(new Error('given up while it waited for a connection'));
    else this.request.onSent?.();
  }

  onResponseStart(_: unknown, status: number, headers: Response['headers']): void {
    if (status < 200) return;
    this.status = status;
    this.headers = headers;
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    if ((this.receivedBytes % PROGRESS_BYTES) + chunk.length >= PROGRESS_BYTES) this.timer.refresh();
    this.chunks.push(chunk);
    this.receivedBytes += chunk.length;
    const limitBytes = isSuccess(this.status) ? this.request.maxResponseBytes : MAX_ERROR_BYTES;
    if (this.receivedBytes > limitBytes) this.stop(`it is larger than maxResponseBytes, ${limitBytes}`);
  }

  onResponseEnd(): void {
    this.settle();
  }

  onResponseError(_: unknown, error: Error): void {
    this.settle(error);
  }

  private async *upload(body: Delivery['body'], leftBytes: number): AsyncGenerator<Buffer> {
    for await (const block of inBlocks(typeof body === 'function' ? body() : body, PROGRESS_BYTES)) {
      if (this.settled) throw new Error('the exchange is over');
      this.timer.refresh();
      this.uploading = (leftBytes -= block.length) > 0;
      yield block;
    }
    this.uploading = false;
  }

  private stop(reason: string): void {
    const error = new Error(reason);
    this.settle(error);
    this.controller?.abort(error);
  }

  private settle(error?: Error): void {
    if (this.settled) return;
    this.settled = true;
    clearTimeout(this.timer);
    this.stopListening?.();
    const { status, headers, chunks } = this;
    if (error && status === 0) this.reject(error);
    else if (this.uploading && isSuccess(status)) this.reject(new Error(`${status} came before the body was sent`));
    else
      this.resolve({
        status,
        headers,
        body: chunks.length > 0 ? Buffer.concat(chunks) : NO_BODY,
        flaw: error?.message,
      });
  }
}

/** Sends one request, once. Resolves if a status came back, whatever became of the body after it. */
export function exchange(pool: Dispatcher, request: Request): Promise<Response> {
  return new Promise((resolve, reject) => {
    if (request.signal?.aborted) reject(new Error('the transfer was stopped'));
    else new Exchange(request, resolve, reject).start(pool);
  });
}
