import { useEffect, useRef, useState } from 'preact/hooks';
import { useTitle } from '../address';
import type { ApiError } from '../api';
import logo from '../logo.svg';
import { signIn } from '../session';

export function SignInPage({ note, onSignedIn }: { note?: string; onSignedIn: () => void }) {
  useTitle('Sign in');
  const box = useRef<HTMLInputElement>(null);
  const [failure, setFailure] = useState('');
  useEffect(() => box.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(box.current?.value.trim() ?? '').then(onSignedIn, (error: ApiError) => {
      setFailure(error.status === 401 ? 'That is not the token.' : error.message);
      box.current?.select();
    });
  };
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={submit}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Millrace</h1>
        {note && <p>{note}</p>}
        <label>
          Token
          <input ref={box} type="password" autocomplete="current-password" required />
        </label>
        <p class="muted">
          It is <code>server.token</code> in the configuration.
        </p>
        {failure && (
          <p class="callout bad" role="alert">
            {failure}
          </p>
        )}
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
