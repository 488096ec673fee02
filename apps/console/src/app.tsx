import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Overview, Session } from '#api';
import { linkTo, useAddress, type Address } from './address';
import { apiEvents, apiPath } from './api';
import { remember } from './live-figures';
import { AcknowledgementPage } from './pages/acknowledgement';
import { AcknowledgementsPage } from './pages/acknowledgements';
import { EventsPage } from './pages/events';
import { OverviewPage } from './pages/overview';
import { QueuesSignInPage } from './pages/queues-sign-in';
import { RoutePage } from './pages/route';
import { SearchPage } from './pages/search';
import { SignInPage } from './pages/sign-in';
import { SignedInPage } from './pages/signed-in';
import { TracePage } from './pages/trace';
import { Notices } from './parts/notices';
import { Empty, failureTitle, Loaded } from './parts/states';
import { Time } from './parts/text';
import { TopBar } from './parts/top-bar';
import { useScrollPlace } from './place';
import { useReading, type Reading } from './reading';
import { SessionContext } from './session';

function Page({ address: { parts, query }, overview }: { address: Address; overview: Reading<Overview> }) {
  const [page, name, tab] = parts;
  if (page === 'trace' && name) return <TracePage key={name} id={name} />;
  if (page === 'search') return <SearchPage q={query.get('q') ?? ''} overview={overview.data} />;
  if (page === 'events') return <EventsPage query={query} />;
  if (page === 'acknowledgements') {
    if (name) return <AcknowledgementPage key={name} id={name} />;
    return <Loaded reading={overview}>{(data) => <AcknowledgementsPage query={query} overview={data} />}</Loaded>;
  }
  if (page === 'routes' && name) {
    return (
      <Loaded reading={overview}>
        {(data) => <RoutePage key={name} name={name} tab={tab} query={query} overview={data} />}
      </Loaded>
    );
  }
  if (!page) return <Loaded reading={overview}>{(data) => <OverviewPage overview={data} query={query} />}</Loaded>;
  return (
    <Empty title="There is no such page">
      <a href={linkTo.overview()}>Go to the overview</a>
    </Empty>
  );
}

function Console() {
  const address = useAddress();
  const session = useReading<Session>(apiPath(['session']), false);
  const overview = useReading<Overview>(apiPath(['overview']));
  const { data, error } = overview;
  useMemo(() => data && remember(data), [data]);

  // As after a page load, the keyboard and a screen reader start from the top of the new page.
  const main = useRef<HTMLElement>(null);
  const page = address.parts.slice(0, 2).join('/');
  useEffect(() => main.current?.focus({ preventScroll: true }), [page]);
  useScrollPlace(page, !!data);

  return (
    <SessionContext.Provider value={session.data}>
      <TopBar q={address.query.get('q') ?? ''} overview={overview} />
      {error && data && (
        <p class="outage" role="alert">
          <strong>{failureTitle(error)}.</strong> These figures are from <Time at={data.now} />. Trying again…
        </p>
      )}
      <main ref={main} tabIndex={-1} class={error && data ? 'stale' : undefined}>
        <Page address={address} overview={overview} />
      </main>
      <Notices />
    </SessionContext.Provider>
  );
}

export function App() {
  const [lock, setLock] = useState<'signed-out' | 'token-needed'>();
  useLayoutEffect(() => {
    apiEvents.addEventListener('signed-out', () => setLock('signed-out'));
    apiEvents.addEventListener('token-needed', () => setLock((last) => last ?? 'token-needed'));
  }, []);
  const { parts, query } = useAddress();
  if (parts[0] === 'sign-in') return <QueuesSignInPage query={query} />;
  if (parts[0] === 'signed-in') return <SignedInPage answer={query.get('answer') ?? ''} />;
  // A tab that may still read keeps its page, with any correction that was typed into it.
  return (
    <>
      {lock && <SignInPage onSignedIn={() => setLock(undefined)} />}
      <div hidden={!!lock}>{lock !== 'signed-out' && <Console />}</div>
    </>
  );
}
