import { linkWith } from '../address';

/** A range of time as the address and the API have it: each end is a time, or how long ago. */
export type Range = { from?: string; to?: string };

const PRESETS = ['1h', '6h', '24h', '2d', '7d', '30d', '90d'];

/** The range in a page's address. `usual` is how far back it reaches if the address has none. */
export function rangeIn(query: URLSearchParams, usual?: string): Range {
  const [from, to] = ['from', 'to'].map((name) => query.get(name) || undefined);
  return { from: from ?? (to ? undefined : usual), to };
}

export function showRange({ from, to }: Range): void {
  location.assign(linkWith({ from, to }));
}

/** As a `datetime-local` input takes it: in this machine's zone. Empty for how long ago. */
function localText(time = ''): string {
  const date = new Date(/^\d{4}-/.test(time) ? time : NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Puts the chosen range in the address. */
export function RangePicker({ range: { from, to } }: { range: Range }) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const timeIn = (name: string) => new Date(fields.get(name) as string).toJSON() ?? undefined;
    showRange({ from: timeIn('from'), to: timeIn('to') });
  }
  return (
    <div class="range">
      <nav aria-label="Range">
        {PRESETS.map((ago) => (
          <a key={ago} href={linkWith({ from: ago, to: undefined })} aria-current={from === ago && !to}>
            {ago}
          </a>
        ))}
      </nav>
      <form key={`${from} ${to}`} onSubmit={submit}>
        <label>
          From <input type="datetime-local" name="from" defaultValue={localText(from)} />
        </label>
        <label>
          to <input type="datetime-local" name="to" defaultValue={localText(to)} />
        </label>
        <button>Show</button>
      </form>
    </div>
  );
}
