import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session, SignInAttempt, SignInMethods } from '#api';
import { ApiError, apiEvents, apiPath, request, SESSION_KEY, sessionKey } from './api';

const PATH = apiPath(['session']);
const PROLONG_EVERY_MS = 3_600_000;
/** Where a tab keeps its sign-in while it is at the provider. */
const ATTEMPT = 'millrace-sign-in';

/** Tells the browser's other tabs, those of the queues included, that it has signed out. */
const signOuts = new BroadcastChannel('millrace-sign-out');

/** Empty until the gateway has said who is signed in. */
export const SessionContext = createContext<Session | undefined>(undefined);

/** Whether to offer actions. The gateway refuses a viewer's in any case. */
export function useMayAct(): boolean {
  return useContext(SessionContext)?.user?.role === 'operator';
}

/**
 * The tab keeps no token, only a key that ends with the session. The gateway's cookie lets links be followed too: to a
 * download, to the queues, or into another tab.
 */
export async function signIn(token: string): Promise<void> {
  // A header cannot carry other characters, and `fetch` would fail as if the gateway were away.
  if (!/^[ -\u00ff]+$/.test(token)) throw new ApiError(401, 'That is not the token.');
  const { key } = await request<Session>(PATH, { method: 'POST' }, token);
  if (key) sessionStorage.setItem(SESSION_KEY, key);
  apiEvents.dispatchEvent(new Event('changed'));
}

/** Leaves for the provider, which sends the browser back to `SignedInPage`. */
export async function goToProvider({
  origin = location.origin,
}: NonNullable<SignInMethods['provider']>): Promise<void> {
  // What this tab stores here could not be read at the address where it comes back.
  if (origin !== location.origin) return location.assign(`${origin}/${location.hash}`);
  const { attempt, url } = await request<SignInAttempt>('auth/start', { method: 'POST' }, null);
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ attempt, from: location.hash }));
  location.assign(url);
}

/** Gives the page that the user had wanted. With no token to type in each tab, all tabs share this key. */
export async function finishAtProvider(answer: string): Promise<string> {
  const { attempt = null, from = '' } = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? '{}') as Record<string, string>;
  sessionStorage.removeItem(ATTEMPT);
  const { key } = await request<Session>('auth/finish', { method: 'POST', body: JSON.stringify({ answer }) }, attempt);
  sessionStorage.removeItem(SESSION_KEY);
  if (key) localStorage.setItem(SESSION_KEY, key);
  return from.startsWith('#/signed-in') ? '' : from.replace('&for=action', '');
}

function forget(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(SESSION_KEY);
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
    if (sessionKey()) await request(PATH, init).catch(() => undefined);
  };
  const prolong = () => void withKey({ method: 'POST' });
  prolong();
  setInterval(prolong, PROLONG_EVERY_MS);
  // This tab's key may be of an earlier session, if the cookie was lost. The cookie may by now be of a later one.
  signOuts.onmessage = () => void withKey({ method: 'DELETE', credentials: 'omit' }).then(forget);
}
