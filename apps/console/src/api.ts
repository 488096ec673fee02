import type { Problem } from '#api';
import { pathOf } from './address';

const READ_TIMEOUT_MS = 15_000;
/** Where a tab keeps the key that its actions need. */
export const SESSION_KEY = 'millrace-session-key';
const UNREACHABLE = 'The gateway does not answer. Check that it is running, and that this machine can reach it.';

export class ApiError extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }

  /** Asking again may well work. */
  get passing(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** `changed` follows every action. `signed-out` follows a 401 to a reading, and `token-needed` one to an action. */
export const apiEvents = new EventTarget();

export const apiPath: typeof pathOf = (parts, query) => pathOf(['api', ...parts], query);

export function sessionKey(): string | null {
  return sessionStorage.getItem(SESSION_KEY) ?? localStorage.getItem(SESSION_KEY);
}

export async function request<Reply>(path: string, init: RequestInit, token = sessionKey()): Promise<Reply> {
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...init.headers };
  const response = await fetch(path, { ...init, headers }).catch(() => undefined);
  if (!response) throw new ApiError(0, UNREACHABLE);
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body) return body as Reply;
  if (response.status === 401)
    throw new ApiError(401, 'Nothing was changed, as this tab was not signed in. Try again.');
  // An answer without a problem in it is a proxy's, or was cut short.
  const detail = (body as Problem | undefined)?.detail;
  throw detail ? new ApiError(response.status, detail) : new ApiError(0, UNREACHABLE);
}

function call<Reply>(path: string, init: RequestInit): Promise<Reply> {
  return request<Reply>(path, init).catch((error: ApiError) => {
    if (error.status === 401) apiEvents.dispatchEvent(new Event(init.method ? 'token-needed' : 'signed-out'));
    throw error;
  });
}

export function get<Reply>(path: string): Promise<Reply> {
  return call(path, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

export async function post<Reply>(parts: string[], body: object = {}, more?: Record<string, string>): Promise<Reply> {
  try {
    const headers = { 'content-type': 'application/json', ...more };
    return await call(apiPath(parts), { method: 'POST', headers, body: JSON.stringify(body) });
  } finally {
    apiEvents.dispatchEvent(new Event('changed'));
  }
}
