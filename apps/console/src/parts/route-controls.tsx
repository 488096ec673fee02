import type { Flushed, RouteStatus } from '#api';
import { post } from '../api';
import { count } from '../wording';
import { Action } from './action';

/** For a route, or one of its destinations. */
export function PauseSwitch({ route, destination, paused }: { route: string; destination?: string; paused: boolean }) {
  async function run() {
    await post(['routes', route, paused ? 'resume' : 'pause'], { destination });
    const delivery = `Delivery of ${route}${destination ? ` to ${destination}` : ''}`;
    return { text: paused ? `${delivery} has resumed.` : `${delivery} is paused. Messages are still accepted.` };
  }
  const verb = paused ? 'Resume' : 'Pause';
  return (
    <Action label={destination ? `${verb} ${destination}` : verb} tone={paused ? 'primary' : undefined} run={run} />
  );
}

export function RouteControls({ route: { name, paused, openBatches, destinations } }: { route: RouteStatus }) {
  async function flush() {
    const { complete } = await post<Flushed>(['routes', name, 'flush']);
    return { text: complete ? 'The open batches are sealed.' : 'The open batches are being sealed.' };
  }
  async function retry() {
    await post(['routes', name, 'retry']);
    return { text: 'The waiting batches are being tried.' };
  }
  const confirm = {
    title: 'Seal every open batch?',
    text: `That is ${count(openBatches)} now, and any that open before you confirm. They are delivered as they are. One that still waits for the rest of its set is held instead.`,
  };
  return (
    <div class="actions">
      {Object.values(destinations).some(({ retryAt }) => retryAt) && <Action label="Retry all now" run={retry} />}
      <Action label="Flush" run={flush} confirm={confirm} disabled={openBatches === 0} />
      <PauseSwitch route={name} paused={paused} />
    </div>
  );
}
