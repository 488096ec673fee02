import type { Route } from '#config';
import { startAtOf } from '#formats';
import type { BatchHead } from '../batches/batch';
import { writerOf, type Layout } from '../layout';

/** The control numbers that a batch needs: `count` of its sender and receiver's `series`, none below `lowest`. */
export interface ControlSeries {
  series: string;
  count: number;
  lowest: number;
}

/**
 * Nothing for a format without control numbers. The `startAt` of the batch's own destination counts, as it was and as it
 * is now, and that of any other destination whose envelope names the same sender and receiver.
 */
export function controlSeriesOf(
  head: BatchHead,
  layout: Layout,
  route: Route,
  routes: Route[],
): ControlSeries | undefined {
  const series = head.envelope === undefined ? undefined : writerOf(layout).series?.(head.envelope);
  if (series === undefined) return undefined;
  const own = [layout, ...route.to.filter(({ name }) => name === head.destination)].map(({ write }) =>
    startAtOf(write),
  );
  const others = routes.flatMap(({ to }) => to.map(({ write }) => startAtOf(write)));
  const starts = [
    ...own.filter((start) => (start.series ?? series) === series),
    ...others.filter((start) => start.series === series),
  ];
  return { series, count: head.each ? head.count : 1, lowest: Math.max(1, ...starts.map(({ startAt }) => startAt)) };
}
