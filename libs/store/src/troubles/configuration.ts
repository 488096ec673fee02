import { counted } from '#core';
import type { KnownProcess, ProcessList } from '../processes/processes';
import { outdatedAmong, serversOf } from '../processes/versions';
import { isoOf, type Trouble } from './trouble';

/** Longer than Kubernetes takes to bring a changed ConfigMap to every pod. */
const DIFFERING_MS = 120_000;
const MOST_NAMED = 5;
const MOST_ERRORS = 2;

function namesOf(servers: KnownProcess[]): string {
  const named = servers.slice(0, MOST_NAMED).map(({ host, pid }) => `process ${pid} on ${host}`);
  return (
    named.join(', ') + (servers.length > MOST_NAMED ? ` and ${counted(servers.length - MOST_NAMED, 'other')}` : '')
  );
}

function firstErrors(errors: string[]): string {
  const left = errors.length - MOST_ERRORS;
  const more = left > 0 ? ` "millrace reload" lists ${counted(left, 'more error')}.` : '';
  return errors.slice(0, MOST_ERRORS).join(' ') + more;
}

function refused(servers: KnownProcess[]): Trouble | [] {
  const refusals = servers.flatMap(({ refusal }) => refusal ?? []);
  if (refusals.length === 0) return [];
  return {
    id: 'configuration:refused',
    kind: 'configuration',
    // No process could start on it.
    severity: 'critical',
    label: 'Reload refused',
    what: `The configuration was refused, and the one before runs on in ${namesOf(servers.filter((one) => one.refusal))}`,
    cause: firstErrors([...new Set(refusals.flatMap(({ errors }) => errors))]),
    since: refusals.map(({ since }) => since).sort()[0],
  };
}

function differing(servers: KnownProcess[], nowMs: number): Trouble | [] {
  const outdated = new Map([...outdatedAmong(servers)].filter(([, sinceMs]) => nowMs - sinceMs >= DIFFERING_MS));
  if (outdated.size === 0) return [];
  return {
    id: 'configuration:differs',
    kind: 'configuration',
    severity: 'warning',
    label: 'Versions differ',
    what: `An older configuration still runs in ${namesOf([...outdated.keys()])}`,
    cause: 'Give every process the same files, and run "millrace reload".',
    since: isoOf(Math.min(...outdated.values())),
  };
}

export function configurationTroubles(list: ProcessList, routes: string[]): Trouble[] {
  const servers = serversOf(list, routes);
  return [refused(servers), differing(servers, list.nowMs)].flat();
}
