import { useEffect, useState } from 'preact/hooks';
import { apiPath, request } from '../api';
import { SignInPage } from './sign-in';

const QUEUES_PAGE = /^\/queues(\/|\?|$)/;

/** Where `/queues` sends a visitor who is not signed in, or with `for=action` a tab that may only read. */
export function QueuesSignInPage({ query }: { query: URLSearchParams }) {
  const next = query.get('next') ?? '';
  const goBack = () => location.replace(QUEUES_PAGE.test(next) ? next : '/queues/');
  const isForAction = query.get('for') === 'action';
  const [asks, setAsks] = useState(isForAction);
  // A browser leaves the cookie out when it follows a link from another site, so the visitor may be signed in after all.
  useEffect(() => {
    if (!isForAction) request(apiPath(['session']), {}, null).then(goBack, () => setAsks(true));
  }, []);
  const note = isForAction ? 'Nothing was changed, as this tab was not signed in. Sign in, and try again.' : undefined;
  return asks ? <SignInPage note={note} onSignedIn={goBack} /> : null;
}
