import { useEffect, useState } from 'preact/hooks';
import { visible } from '../wording';

const SHOWN_MS = 6000;

export interface Notice {
  text: string;
  /** It stays until it is dismissed. */
  failed?: boolean;
  /** It is not known yet how it ends. */
  unfinished?: boolean;
}

let show: ((notice: Notice) => void) | undefined;

/** Says how an action ended. */
export function notify(notice: Notice): void {
  show?.(notice);
}

export function Notices() {
  const [notice, setNotice] = useState<Notice>();
  show = setNotice;
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(() => setNotice(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div role="status" class="notices">
      {notice && (
        <p class={notice.failed ? 'bad' : notice.unfinished ? 'busy' : 'good'}>
          <span>{visible(notice.text)}</span>
          <button onClick={() => setNotice(undefined)}>Dismiss</button>
        </p>
      )}
    </div>
  );
}
