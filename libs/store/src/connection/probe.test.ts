import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

test('the probe tries every command that a script calls', () => {
  const root = join(__dirname, '..');
  const files = readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.lua'));
  const calls = /(?:call|callOnAll)\('([A-Z]+)'|inSteps\(\w+, '([A-Z]+)'/g;
  const called = files.flatMap((name) => [...readFileSync(join(root, name), 'utf8').matchAll(calls)]);
  const tried = readFileSync(join(__dirname, 'probe.lua'), 'utf8').match(/\b[A-Z]{3,}\b/g);
  expect(called.length).toBeGreaterThan(100);
  expect(called.map((match) => match[1] ?? match[2]).filter((name) => !tried.includes(name))).toEqual([]);
});
