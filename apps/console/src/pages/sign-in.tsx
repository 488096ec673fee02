import { useEffect, useRef, useState } from 'preact/hooks';
import type { SignInMethods } from '#api';
import { useTitle } from '../address';
import type { ApiError } from '../api';
import logo from '../logo.svg';
import { useReading } from '../reading';
import { goToProvider, signIn } from '../session';

interface TokenFormProps {
  methods: SignInMethods;
  onSignedIn: () => void;
  onFailure: (text: string) => void;
}

function TokenForm({ methods: { token, provider }, onSignedIn, onFailure }: TokenFormProps) {
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => void (provider ?? box.current?.focus()), []);
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(box.current?.value.trim() ?? '').then(onSignedIn, (error: ApiError) => {
      onFailure(error.status === 401 ? 'That is not the token.' : error.message);
      box.current?.select();
    });
  };
  return (
    <form onSubmit={submit}>
      <label>
        Token
        <input ref={box} type="password" autocomplete="current-password" required />
      </label>
      <p class="muted">
        It is {token === 'users' && 'yours under '}
        <code>server.{token === 'users' ? 'users' : 'token'}</code> in the configuration.
      </p>
      <button class={provider ? undefined : 'primary'}>Sign in</button>
    </form>
  );
}

export function SignInPage(props: { note?: string; failure?: string; onSignedIn: () => void }) {
  useTitle('Sign in');
  const { data: methods, error } = useReading<SignInMethods>('auth/methods', false);
  const [failure, setFailure] = useState(props.failure);
  const provider = methods?.provider;
  const problem = failure ?? error?.message;
  return (
    <main class="sign-in">
      <div class="panel">
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Millrace</h1>
        {props.note && <p>{props.note}</p>}
        {problem && (
          <p class="callout bad" role="alert">
            {problem}
          </p>
        )}
        {provider && (
          <button
            class="primary"
            autofocus
            onClick={() => void goToProvider(provider).catch(({ message }: ApiError) => setFailure(message))}
          >
            Sign in with {provider.host}
          </button>
        )}
        {methods?.token && <TokenForm methods={methods} onSignedIn={props.onSignedIn} onFailure={setFailure} />}
      </div>
    </main>
  );
}
