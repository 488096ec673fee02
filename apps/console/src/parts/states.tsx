import type { ComponentChildren } from 'preact';
import type { ApiError } from '../api';
import type { Reading, Turning } from '../reading';
import { visible } from '../wording';

const FAILURES: Record<number, string> = {
  0: 'The gateway is away',
  403: 'Not allowed',
  404: 'Not found',
  410: 'No longer kept',
  503: 'The store is away',
};

export function failureTitle({ status }: ApiError): string {
  return FAILURES[status] ?? 'That could not be read';
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

/** What was read, or else why there is nothing to show. */
export function Loaded<Data>(props: { reading: Reading<Data>; children: (data: Data) => ComponentChildren }) {
  const { data, error } = props.reading;
  if (data) return <>{props.children(data)}</>;
  if (!error) return <div class="empty loading">Loading…</div>;
  return (
    <Empty title={failureTitle(error)}>
      <p role="alert">{visible(error.message)}</p>
      {error.passing && <p>This page keeps trying.</p>}
    </Empty>
  );
}

export function Pager({ of: { back, onward, position } }: { of: Turning }) {
  if (!back && !onward) return null;
  return (
    <div class="pager">
      <small>{position}</small>
      <button aria-disabled={!back} onClick={back}>
        Previous
      </button>
      <button aria-disabled={!onward} onClick={onward}>
        Next
      </button>
    </div>
  );
}
