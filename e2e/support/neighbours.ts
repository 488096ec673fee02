import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { routeTo } from './orders';
import { system } from './system';

export const MB = 1e6;

/** A running system with these routes, and one named `healthy` beside them. */
export async function besideHealthy(routes, more = {}, { prepare = () => {}, start = {}, ...options } = {}) {
  const healthy = routeTo({ folder: { path: 'healthy' } });
  const site = await system({ ...more, routes: { ...routes, healthy } }, options);
  await prepare(site);
  const millrace = await site.start(undefined, start);
  let sent = 0;

  /** The healthy route takes a message and delivers it. Gives its id. */
  async function expectHealthy(item = {}) {
    const { status, body } = await millrace.post('healthy', { n: sent++, ...item });
    expect({ status, body }).toMatchObject({ status: 202 });
    await millrace.reaches('healthy', ({ destinations }) => destinations.out.delivered === sent);
    return body.id;
  }

  /** Checks the healthy route again and again, in time only each second, until `work` has ended, and gives its result. */
  async function whileHealthy(work) {
    let hasEnded = false;
    const startMs = Date.now();
    const ended = work.finally(() => (hasEnded = true)).catch(() => undefined);
    do {
      await expectHealthy();
      await Promise.race([ended, sleep(Math.min(1000, 250 + (Date.now() - startMs) / 20))]);
    } while (!hasEnded);
    await expectHealthy();
    return work;
  }

  const api = (path, body?) => millrace.call(`/api/${path}`, { method: 'POST', body: JSON.stringify(body) });
  return { site, millrace, api, expectHealthy, whileHealthy };
}

export async function usedBytes({ server }) {
  return Number(/used_memory:(\d+)/.exec(await server.call('INFO', 'memory'))[1]);
}

export function childrenOf({ pid }) {
  return fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}

export function peakBytes(pid) {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}
