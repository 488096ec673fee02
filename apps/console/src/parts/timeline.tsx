import type { TraceEvent } from '#api';
import { useSlice } from '../reading';
import { closingReason, counted, duration, visible } from '../wording';
import { Panel } from './panel';
import { Empty, Pager } from './states';
import { IdLink, Time, toneOf } from './text';

export function Timeline({ events, of }: { events: TraceEvent[]; of: string }) {
  const page = useSlice(events, 50);
  return (
    <Panel title="Timeline">
      {events.length === 0 && <Empty title="Nothing has happened to it yet" />}
      <ol class="timeline">
        {page.entries.map(({ at, event, detail, destination, batch, tookMs, items, actor }, place) => {
          const notes = [
            actor && `by ${visible(actor)}`,
            destination,
            items && counted(items, 'item'),
            tookMs && `took ${duration(tookMs)}`,
          ];
          return (
            <li key={place} class={toneOf(event)}>
              <Time at={at} precise />
              <div>
                <strong>{event}</strong> <span class="muted">{notes.filter(Boolean).join(' · ')}</span>
                {detail && <p>{visible(event === 'sealed' ? closingReason(detail) : detail)}</p>}
                {batch && batch !== of && batch !== page.entries[place - 1]?.batch && (
                  <p>
                    <IdLink id={batch} />
                  </p>
                )}
              </div>
            </li>
          );
        })}
      </ol>
      <Pager of={page} />
    </Panel>
  );
}
