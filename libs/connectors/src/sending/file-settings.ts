import { z } from 'zod';
import { didYouMean, fault, PLACEHOLDER, placeholders, text, type Problem, type SettingPath } from '#settings';

const NAME_PARTS = ['route', 'destination', 'key', 'seq', 'id', 'time', 'ext', 'source', 'path', 'filename'];

/** Spread into the settings of every target that delivers files. */
export const fileSettings = {
  name: text
    .default('{route}-{destination}-{time}-{seq}.{ext}')
    .describe(
      "A template over `{route}`, `{destination}`, `{key}`, `{seq}`, `{id}`, `{time}`, `{ext}`, and the first item's `{source}`, `{path}` and `{filename}`.",
    ),
  exists: z
    .enum(['wait', 'suffix'])
    .default('wait')
    .describe('When the name is in use: `wait` until it is free, or add a `suffix`. No file is ever replaced.'),
};

export const staging = text
  .default('hidden')
  .describe(
    'Where a file is written before it gets its name: `hidden` under a hidden name in `path`, or in a folder, which is within `path` unless it is absolute. `none` writes under the real name, at least once, for a server that collects uploads or allows no rename.',
  );

export function* nameProblems(template: string, at: SettingPath): Iterable<Problem> {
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
