import { SIGN_IN } from './problems';

/**
 * Runs in bull-board's page, and does for it what `session.ts` does for the console. The cookie only reads, so an action
 * takes the tab's key. A tab that has none is sent to get one.
 */
export const SESSION_SCRIPT = `{
  const KEY = 'millrace-session-key';
  const key = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  const credentials = () => (key() ? { authorization: 'Bearer ' + key() } : {});
  const signIn = (more = '') => location.replace('${SIGN_IN}' + encodeURIComponent(location.pathname + location.search) + more);

  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, ...rest) {
    open.call(this, method, ...rest);
    const acts = method.toUpperCase() !== 'GET';
    if (acts) for (const header of Object.entries(credentials())) this.setRequestHeader(...header);
    this.addEventListener('load', () => this.status === 401 && signIn(acts ? '&for=action' : ''));
  };

  new BroadcastChannel('millrace-sign-out').onmessage = async () => {
    await fetch('/api/session', { method: 'DELETE', headers: credentials(), credentials: 'omit' }).catch(() => {});
    sessionStorage.removeItem(KEY);
    signIn();
  };
}`;
