import type { EventEntry } from '#api';
import { toneOfEvent } from '../parts/event-list';
import { visible } from '../wording';
import { percentOf } from './chart';
import { roundLengthMs, startOf, type Span } from './columns';

const MOST_TICKS = 6;

const dayOf = (atMs: number) => new Date(atMs).toLocaleDateString('en-GB', { day: 'numeric', month: 'short' });
const clockOf = (atMs: number) => new Date(atMs).toLocaleTimeString('en-GB', { timeStyle: 'short' });

/** In this machine's zone. */
export function spanText({ fromMs, toMs }: Span): string {
  const endDay = dayOf(toMs) === dayOf(fromMs) ? '' : `${dayOf(toMs)}, `;
  return `${dayOf(fromMs)}, ${clockOf(fromMs)} to ${endDay}${clockOf(toMs)}`;
}

/** Round times, and a mark for each event. */
export function TimeAxis({ span, events }: { span: Span; events: EventEntry[] }) {
  const lengthMs = roundLengthMs(span, MOST_TICKS);
  const ticks = Array.from({ length: MOST_TICKS + 1 }, (_, at) => startOf(span.fromMs + (at + 1) * lengthMs, lengthMs));
  const x = (atMs: number) => `${percentOf(span, atMs)}%`;
  const hasRoom = (atMs: number) => Math.abs(percentOf(span, atMs) - 50) < 47;
  return (
    <svg class="axis" role="img" aria-label="Times and events">
      {events.toReversed().map((event, at) => (
        <circle key={at} class={toneOfEvent(event)} cx={x(Date.parse(event.time))} cy={9} r={4.5}>
          <title>{`${clockOf(Date.parse(event.time))} ${visible([event.text, event.actor].filter(Boolean).join(' · '))}`}</title>
        </circle>
      ))}
      {ticks.filter(hasRoom).map((atMs) => (
        <text key={atMs} x={x(atMs)} y={30}>
          {clockOf(atMs) === '00:00' ? dayOf(atMs) : clockOf(atMs)}
        </text>
      ))}
    </svg>
  );
}
