import { useContext, useEffect, useRef } from 'preact/hooks';
import type { Overview } from '#api';
import { awaitsAnswers } from '../acknowledgements';
import { linkTo } from '../address';
import { apiEvents } from '../api';
import logo from '../logo.svg';
import type { Reading } from '../reading';
import { SessionContext, signOut } from '../session';
import { ActionButton } from './action';

function SearchBox({ q }: { q: string }) {
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (box.current) box.current.value = q;
  }, [q]);
  useEffect(() => {
    const jump = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
      if ((event.target as Element).closest('input, textarea, dialog')) return;
      event.preventDefault();
      box.current?.focus();
      box.current?.select();
    };
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, []);
  const search = (event: Event) => {
    event.preventDefault();
    const link = linkTo.search(box.current?.value.trim() ?? '');
    if (location.hash === link) apiEvents.dispatchEvent(new Event('changed'));
    location.hash = link;
  };
  return (
    <form role="search" onSubmit={search}>
      <input
        ref={box}
        type="search"
        aria-label="Search"
        placeholder="Find an order number, a file, a route or an id"
        maxLength={1000}
        spellcheck={false}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}

function SignedInUser() {
  const { tokenRequired, user } = useContext(SessionContext) ?? {};
  if (!tokenRequired || !user) return null;
  return (
    <>
      <span class="user" title={`${user.name}, ${user.role} of ${user.routes?.join(', ') ?? 'all routes'}`}>
        <strong>{user.name}</strong> <span class="muted">{user.role}</span>
      </span>
      <ActionButton label="Sign out" run={signOut} />
    </>
  );
}

export function TopBar({ q, overview }: { q: string; overview: Reading<Overview> }) {
  const [tone, state] = overview.error ? ['bad', 'Offline'] : overview.data ? ['good', 'Live'] : ['', 'Connecting'];
  return (
    <header class="top">
      <a class="brand" href={linkTo.overview()}>
        <img src={logo} alt="" width={24} height={24} />
        Millrace
      </a>
      <SearchBox q={q} />
      <nav aria-label="Main">
        <a class="wide" href={linkTo.overview()}>
          Overview
        </a>
        {overview.data?.routes.some(awaitsAnswers) && <a href={linkTo.acknowledgements()}>Acknowledgements</a>}
        <a href="queues/">Queues</a>
        <span class={`pulse ${tone}`}>{state}</span>
        <SignedInUser />
      </nav>
    </header>
  );
}
