import { count, roughly } from '../wording';
import type { Column, Figures, Span } from './columns';

export interface Series {
  name: string;
  figure: keyof Figures;
  tone: string;
}

/** What all the charts of a range have in common. */
export interface Plot {
  span: Span;
  columns: Column[];
  gaps: Span[];
  outages: Span[];
}

/** The next 1, 2 or 5 times a power of ten. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/** How far along the span a time is, from 0 to 100. */
export function percentOf({ fromMs, toMs }: Span, atMs: number): number {
  return Math.min(100, Math.max(0, (100 * (atMs - fromMs)) / (toMs - fromMs)));
}

/** Shades stretches of time. */
export function Bands({ span, bands, kind }: { span: Span; bands: Span[]; kind: string }) {
  const outline = ({ fromMs, toMs }: Span) => {
    const [left, right] = [percentOf(span, fromMs), percentOf(span, toMs)];
    return `M${left} 0H${right}V100H${left}z`;
  };
  return <path class={kind} d={bands.map(outline).join('')} />;
}

/** Bars for each column, with its series side by side. The legend gives the figures of `shown`. */
export function Chart(props: { title: string; series: Series[]; plot: Plot; shown?: Figures; pointed?: Span }) {
  const { title, series, plot, shown, pointed } = props;
  const { span, columns } = plot;
  const top = roundUp(columns.reduce((most, one) => Math.max(most, ...series.map(({ figure }) => one[figure])), 1));
  const bar = (column: Column, figure: keyof Figures, place: number) => {
    const left = percentOf(span, column.fromMs);
    const width = (percentOf(span, column.toMs) - left) / series.length;
    const height = (100 * column[figure]) / top;
    return height > 0 ? `M${left + width * (place + 0.15)} 100v${-height}h${width * 0.7}v${height}z` : '';
  };
  return (
    <figure class="chart" aria-label={title}>
      <figcaption>
        <small>
          <strong>{title}</strong>, up to {roughly(top)}
        </small>
        {series.map(({ name, figure, tone }) => (
          <span key={name} class={`pulse ${tone}`}>
            {name} <strong>{shown ? count(shown[figure]) : '–'}</strong>
          </span>
        ))}
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
        <Bands span={span} bands={plot.gaps} kind="gap" />
        <Bands span={span} bands={plot.outages} kind="down" />
        <Bands span={span} bands={pointed ? [pointed] : []} kind="pointed" />
        <path class="grid" d="M0 0H100M0 50H100" />
        <path
          class="measured"
          d={columns.map(({ fromMs, toMs }) => `M${percentOf(span, fromMs)} 100H${percentOf(span, toMs)}`).join('')}
        />
        {series.map(({ figure, tone }, place) => (
          <path key={figure} class={`bars ${tone}`} d={columns.map((one) => bar(one, figure, place)).join('')} />
        ))}
      </svg>
    </figure>
  );
}
