import { linkTo } from '../address';
import { visible } from '../wording';

const TONES: Record<string, string> = {
  delivered: 'good',
  split: 'good',
  assigned: 'good',
  accepted: 'good',
  awaited: 'busy',
  open: 'busy',
  pending: 'busy',
  failed: 'warn',
  partial: 'warn',
  overdue: 'warn',
  rejected: 'bad',
  refused: 'bad',
  held: 'bad',
  dead: 'bad',
};

export function toneOf(state: string): string {
  return TONES[state] ?? '';
}

export function Badge({ children, tone = toneOf(children) }: { children: string; tone?: string }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function IdLink({ id }: { id: string }) {
  return (
    <a class="id" href={linkTo.trace(id)}>
      {id}
    </a>
  );
}

export function Key({ value }: { value: string }) {
  return value === '' ? <span class="muted">none</span> : <code>{visible(value)}</code>;
}

/** In this machine's zone, with the date unless it is today. */
export function Time({ at, precise }: { at: string; precise?: boolean }) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? '' : `${date.toLocaleDateString('en-GB', { dateStyle: 'medium' })}, `;
  return (
    <time dateTime={at} title={at}>
      {day + date.toLocaleTimeString('en-GB') + (precise ? `.${`${date.getMilliseconds()}`.padStart(3, '0')}` : '')}
    </time>
  );
}
