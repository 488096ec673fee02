import type { Session } from '#api';
import { ApiError, apiPath, request, SESSION_KEY } from './api';

const PATH = apiPath(['session']);
const PROLONG_EVERY_MS = 3_600_000;

/** Tells the browser's other tabs, those of the queues included, that it has signed out. */
const signOuts = new BroadcastChannel('millrace-sign-out');

/**
 * The tab keeps no token, only a key that ends with the session. The gateway's cookie lets links be followed too: to a
 * download, to the queues, or into another tab.
 */
export async function signIn(token: string): Promise<void> {
  // A header cannot carry other characters, and `fetch` would fail as if the gateway were away.
  if (!/^[ -\u00ff]+$/.test(token)) throw new ApiError(401, 'That is not the token.');
  const { key } = await request<Session>(PATH, { method: 'POST' }, token);
  if (key) sessionStorage.setItem(SESSION_KEY, key);
}

function forget(): void {
  sessionStorage.removeItem(SESSION_KEY);
  location.reload();
}

export async function signOut(): Promise<void> {
  await request(PATH, { method: 'DELETE' }).catch(({ message }: ApiError) => {
    throw new Error(`You are still signed in. ${message}`);
  });
  signOuts.postMessage('');
  forget();
}

/** Keeps the session from running out under this tab, and follows a sign-out in another. */
export function followSession(): void {
  const withKey = async (init: RequestInit) => {
    if (sessionStorage.getItem(SESSION_KEY)) await request(PATH, init).catch(() => undefined);
  };
  const prolong = () => void withKey({ method: 'POST' });
  prolong();
  setInterval(prolong, PROLONG_EVERY_MS);
  // This tab's key may be of an earlier session, if the cookie was lost. The cookie may by now be of a later one.
  signOuts.onmessage = () => void withKey({ method: 'DELETE', credentials: 'omit' }).then(forget);
}
