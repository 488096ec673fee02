export interface Sample {
  labels: Record<string, string | number>;
  value: number;
  /** Of a histogram's part. */
  metricName?: string;
}

/** A metric with its present values, in the shape that prom-client writes out. */
export interface Family {
  name: string;
  help: string;
  type: 'counter' | 'gauge' | 'histogram';
  values: Sample[];
}

/** As Prometheus has it, the name of a counter ends in `_total`. */
export function family(name: string, help: string, values: Sample[]): Family {
  return { name: `millrace_${name}`, help, type: name.endsWith('_total') ? 'counter' : 'gauge', values };
}
