import { responseCounts } from '#http';
import { family, type Family, type Sample } from './family';
import { DURATION_BOUNDS_MS, tally, type Durations } from './tally';

const DURATION = 'millrace_delivery_duration_seconds';
const OWN = 'Of this process: aggregate with sum.';
/** Shown from zero, as `rate` does not see the step with which a series begins. */
const USUAL_STATUSES = [202, 429, 503];

function histogram({ labels, buckets, count, sumMs }: Durations): Sample[] {
  let within = 0;
  const bucket = (le: number | string, value: number) => ({
    metricName: `${DURATION}_bucket`,
    labels: { ...labels, le },
    value,
  });
  return [
    ...DURATION_BOUNDS_MS.map((boundMs, at) => bucket(boundMs / 1000, (within += buckets[at] ?? 0))),
    bucket('+Inf', count),
    { metricName: `${DURATION}_sum`, labels, value: sumMs / 1000 },
    { metricName: `${DURATION}_count`, labels, value: count },
  ];
}

/** What this process has counted by itself. */
export function ownFigures(isGateway: boolean): Family[] {
  const responses = [...responseCounts].flatMap((value, status) =>
    value > 0 || (isGateway && USUAL_STATUSES.includes(status)) ? { labels: { status }, value } : [],
  );
  return [
    family('intake_responses_total', `Answers to /in. ${OWN}`, responses),
    {
      name: DURATION,
      help: `How long an attempt at a delivery took. ${OWN}`,
      type: 'histogram',
      values: [...tally.durations.values()].flatMap(histogram),
    },
  ];
}
