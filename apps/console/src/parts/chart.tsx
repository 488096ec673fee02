import { useState } from 'preact/hooks';
import type { Point } from '../history';
import { duration } from '../wording';
import { Panel } from './panel';

const SHORTEST_SPAN_MS = 30_000;

interface Line {
  name: string;
  tone: string;
  points: Point[];
}

/** The next 1, 2 or 5 times a power of ten. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

export function Chart({ title, lines, format }: { title: string; lines: Line[]; format: (value: number) => string }) {
  const [pointedShare, setPointedShare] = useState<number>();
  const all = lines.flatMap(({ points }) => points);
  const endMs = Math.max(0, ...all.map(([atMs]) => atMs));
  const spanMs = Math.max(SHORTEST_SPAN_MS, ...all.map(([atMs]) => endMs - atMs));
  const top = roundUp(Math.max(1, ...all.map(([, value]) => value)));
  const x = (atMs: number) => (100 - ((endMs - atMs) / spanMs) * 100).toFixed(2);
  const shownMs = endMs - (1 - (pointedShare ?? 1)) * spanMs;
  const point = (event: PointerEvent) => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    setPointedShare((event.clientX - left) / width);
  };

  const legend = lines.map(({ name, tone, points }) => {
    const shown = points.findLast(([atMs]) => atMs <= shownMs);
    return (
      <span key={name} class={`pulse ${tone}`}>
        {name} <strong>{shown ? format(shown[1]) : '–'}</strong>
      </span>
    );
  });
  return (
    <Panel title={title} aside={<div class="legend">{legend}</div>}>
      <div class="chart">
        <small>{format(top)}</small>
        <svg
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title} over the last ${duration(spanMs)}`}
          onPointerMove={point}
          onPointerLeave={() => setPointedShare(undefined)}
        >
          <path class="grid" d={`M0 0H100M0 50H100M0 100H100${pointedShare ? `M${x(shownMs)} 0V100` : ''}`} />
          {lines.map(({ name, tone, points }) => {
            const path = points
              .map(([atMs, value]) => `${x(atMs)},${(100 - (value / top) * 100).toFixed(2)}`)
              .join(' ');
            return (
              <g key={name} class={tone}>
                {points[0] && <polygon points={`${x(points[0][0])},100 ${path} 100,100`} />}
                <polyline points={path} />
              </g>
            );
          })}
        </svg>
        <footer>
          <small>{duration(spanMs)} ago</small>
          <small>{pointedShare ? new Date(shownMs).toLocaleTimeString('en-GB') : 'now'}</small>
        </footer>
      </div>
    </Panel>
  );
}
