import { useEffect, useState } from 'preact/hooks';
import { apiEvents, apiPath, get, type ApiError } from './api';
import { usePlace } from './place';

const LIVE_MS = 2000;
const PAGE_SIZE = 25;

/** Through an outage, `data` is the last that was read. */
export interface Reading<Data> {
  data?: Data;
  error?: ApiError;
}

/**
 * Reads a path of the API: again after any action or outage, and with `live`, for as long as the page is in view. What
 * is shown stays in place while `still` says so, and while a question is being asked about it.
 */
export function useReading<Data>(path: string, live = true, still?: () => boolean): Reading<Data> {
  const [reading, setReading] = useState<Reading<Data> & { path?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    let shown = false;
    async function read() {
      clearTimeout(timer);
      const turn = ++latest;
      const { data, error } = await get<Data>(path).then(
        (data): Reading<Data> => ({ data }),
        (error: ApiError): Reading<Data> => ({ error }),
      );
      if (turn !== latest) return;
      if (shown && (still?.() || document.querySelector('dialog[open]')))
        return void (timer = setTimeout(readInView, LIVE_MS));
      shown = true;
      setReading((last) => ({ path, error, data: error?.passing && last.path === path ? last.data : data }));
      if (live || error?.passing) timer = setTimeout(readInView, LIVE_MS);
    }
    function readInView() {
      if (!document.hidden) void read();
    }
    const ended = new AbortController();
    apiEvents.addEventListener('changed', readInView, ended);
    document.addEventListener('visibilitychange', readInView, ended);
    void read();
    return () => {
      latest = -1;
      clearTimeout(timer);
      ended.abort();
    };
  }, [path, live]);
  return reading.path === path ? reading : {};
}

/** The ways out of a page of a list. Each is absent at its end of the list. */
export interface Turning {
  back?: () => void;
  onward?: () => void;
  /** Where in the list the page is, if that is known. */
  position?: string;
}

/** Reads a list that the API pages, one page at a time. */
export function usePages<Page extends { next?: string }>(
  parts: string[],
  query: Record<string, string | number | undefined> = {},
  live = true,
  still?: () => boolean,
): Reading<Page> & Turning {
  const [cursors = [], setCursors] = usePlace<string[]>(apiPath(parts, query));
  const reading = useReading<Page>(apiPath(parts, { limit: PAGE_SIZE, ...query, next: cursors.at(-1) }), live, still);
  const next = reading.data?.next;
  return {
    ...reading,
    back: cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined,
    onward: next ? () => setCursors([...cursors, next]) : undefined,
  };
}

type Slice<Entry> = Turning & { entries: Entry[] };

/** Pages a list that is already at hand. */
export function useSlice<Entry>(all: Entry[], size: number): Slice<Entry> {
  return sliceOf(all, size, ...useState(0));
}

/** The same for a caller that keeps the page's number, from 0. */
export function sliceOf<Entry>(
  all: Entry[],
  size: number,
  wanted: number,
  setPage: (page: number) => void,
): Slice<Entry> {
  const last = Math.max(0, Math.ceil(all.length / size) - 1);
  const page = Math.min(wanted, last);
  return {
    entries: all.slice(page * size, (page + 1) * size),
    position: `Page ${page + 1} of ${last + 1}`,
    back: page > 0 ? () => setPage(page - 1) : undefined,
    onward: page < last ? () => setPage(page + 1) : undefined,
  };
}
