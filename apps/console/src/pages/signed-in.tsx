import { useEffect, useState } from 'preact/hooks';
import { linkTo } from '../address';
import type { ApiError } from '../api';
import { finishAtProvider } from '../session';
import { SignInPage } from './sign-in';

/** Where the provider's answer arrives. */
export function SignedInPage({ answer }: { answer: string }) {
  const [failure, setFailure] = useState<string>();
  const goTo = (page = '') => location.replace(page || linkTo.overview());
  useEffect(() => void finishAtProvider(answer).then(goTo, ({ message }: ApiError) => setFailure(message)), []);
  return failure ? <SignInPage failure={failure} onSignedIn={() => goTo()} /> : null;
}
