import type { HttpTarget, Target } from '../config';
import { fault, warning, type Problem, type SettingPath } from '../problem';
import { didYouMean } from '../suggest';
import { connectionProblems } from './connection';

const NAME_PARTS = ['route', 'destination', 'key', 'seq', 'id', 'time', 'ext', 'source', 'path', 'filename'];
const OWN_HEADERS =
  /^(idempotency-key|millrace-key|millrace-count|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

export const PLACEHOLDER = /\{([^{}]*)\}/g;

const placeholders = (template: string) => [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);

function* nameProblems(template: string, at: SettingPath): Iterable<Problem> {
  const parts = NAME_PARTS.map((part) => `{${part}}`);
  for (const name of placeholders(template).filter((name) => !NAME_PARTS.includes(name))) {
    yield fault(at, `has an unknown {${name}}.${didYouMean(`{${name}}`, parts)} Use ${parts.join(', ')}.`);
  }
  if (/[{}]/.test(template.replace(PLACEHOLDER, ''))) yield fault(at, 'has a { or } without its partner.');
  if (template.includes('\\') || template.split('/').some((step) => step === '' || step.startsWith('.'))) {
    yield fault(
      at,
      'must name a file within the folder that is not hidden: no part may be empty, start with a dot, or hold a backslash.',
    );
  }
}

function* httpProblems(
  { url, params = {}, headers, auth, tls, results, accept, refuse }: HttpTarget,
  at: SettingPath,
): Iterable<Problem> {
  const { host, username, password, protocol } = new URL(url);
  const used = placeholders(url);
  const declared = Object.keys(params);
  if (host.includes('{'))
    yield fault([...at, 'url'], 'can have {name} only after the host, so that no item decides where it is sent.');
  if (username || password) yield fault([...at, 'url'], 'must not hold a user or password. Put them under auth.basic.');
  const unfilled = used.filter((name) => !declared.includes(name));
  for (const name of unfilled) {
    yield fault(
      [...at, 'url'],
      `has {${name}}, which params does not give.${didYouMean(name, declared) || ` Add params: { ${name}: EXPR }.`}`,
    );
  }
  for (const name of declared.filter((name) => unfilled.length === 0 && !used.includes(name))) {
    yield fault([...at, 'params', name], `is not used. Put {${name}} in url, or remove it.`);
  }
  for (const name of Object.keys(headers)) {
    if (OWN_HEADERS.test(name)) yield fault([...at, 'headers', name], 'is a header that Millrace manages. Remove it.');
    if (auth && /^authorization$/i.test(name))
      yield fault([...at, 'headers', name], 'is also set by auth. Remove one.');
  }
  for (const status of accept.filter((status) => refuse.includes(status)))
    yield fault([...at, 'accept'], `has ${status}, and so has refuse. Remove it from one.`);
  if (tls && protocol === 'http:' && !auth?.oauth2)
    yield warning([...at, 'tls'], 'has no effect unless url starts with https://.');
  if (results?.error && !results.ok)
    yield warning([...at, 'results', 'error'], 'has no effect without ok: every item counts as delivered.');
}

export function* targetProblems(target: Target, at: SettingPath): Iterable<Problem> {
  yield* connectionProblems(target, at);
  yield* target.kind === 'http' ? httpProblems(target, at) : nameProblems(target.name, [...at, 'name']);
}
