import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { program } from '../../testing/programs';
import { afterwards, until } from '../support/system';

/**
 * Has Prometheus's own engine answer the autoscaler's query, on what these processes report. It must count exactly `jobs`,
 * for which Kubernetes asks for `pods` before it applies the least and most replicas.
 */
export async function expectDemand(objects, processes, role, { jobs, pods }) {
  const { spec } = objects.find(({ kind, metadata }) => kind === 'ScaledObject' && metadata.name.endsWith(role));
  expect(spec.triggers).toMatchObject([{ metricType: 'AverageValue' }]);
  const { query, threshold } = spec.triggers[0].metadata;
  const promql_expr_test = Object.entries({ [query]: jobs, [`ceil(${query} / ${threshold})`]: pods }).map(
    ([expr, value]) => ({ expr, eval_time: '0m', exp_samples: [{ labels: '{}', value }] }),
  );
  const folder = fs.mkdtempSync(join(tmpdir(), 'millrace-promtool-'));
  afterwards(() => fs.rmSync(folder, { recursive: true }));
  const file = join(folder, 'test.yaml');
  let judged;
  await until(`${query} to give ${jobs}`, async () => {
    const pages = await Promise.all(processes.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));
    const input_series = pages.flatMap((page, pod) =>
      [...page.matchAll(/^(millrace_queue_\w+\{.*)\} (\S+)$/gm)].map(([, series, values]) => ({
        series: `${series},namespace="millrace",pod="${pod}"}`,
        values,
      })),
    );
    const test = stringify({ tests: [{ interval: '1m', input_series, promql_expr_test }] });
    if (test === judged) return false;
    fs.writeFileSync(file, (judged = test));
    return execFileSync(program('promtool'), ['test', 'rules', file], { stdio: 'pipe' });
  });
}
