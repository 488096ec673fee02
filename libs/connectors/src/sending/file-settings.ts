import { z } from 'zod';
import {
  didYouMean,
  fault,
  PLACEHOLDER,
  placeholders,
  text,
  timeZoneProblems,
  type Problem,
  type SettingPath,
} from '#settings';
import type { TargetTraits } from '../connector';
import { Marker, markerSetting } from '../marker';
import { timePatternFault } from './time-pattern';

const NAME_PARTS = ['route', 'destination', 'key', 'seq', 'id', 'time', 'ext', 'source', 'path', 'filename'];
const MAX_SEQ_WIDTH = 20;

/** Spread into the settings of every target that delivers files. */
export const fileSettings = {
  name: text
    .default('{route}-{destination}-{time}-{seq}.{ext}')
    .describe(
      "A template over `{route}`, `{destination}`, `{key}`, `{seq}`, `{id}`, `{time}`, `{ext}`, and the first item's `{source}`, `{path}` and `{filename}`. `{seq:4}` sets the least number of digits, and `{time:yyyyMMdd}` a pattern.",
    ),
  timezone: text.optional().describe('The time zone of `{time:...}` in `name`, such as `Europe/Berlin`. Unset: UTC.'),
  exists: z
    .enum(['wait', 'suffix'])
    .default('wait')
    .describe('When the name is in use: `wait` until it is free, or add a `suffix`. No file is ever replaced.'),
  marker: markerSetting.describe(
    'An empty file that is written once a file has its name. For `orders.csv`, `.done` means `orders.csv.done`, and `{stem}.done` means `orders.done`.',
  ),
};

export type FileSettings = z.output<z.ZodObject<typeof fileSettings>>;

export const staging = text
  .default('hidden')
  .describe(
    'Where a file is written before it gets its name: `hidden` under a hidden name in `path`, or in a folder, which is within `path` unless it is absolute. `none` writes under the real name, at least once, for a server that collects uploads or allows no rename.',
  );

export function fileTraits({ name, timezone, marker }: FileSettings): TargetTraits {
  return { fileName: name, nameOptions: { timezone, marker } };
}

export function* fileProblems({ name, timezone, marker }: FileSettings, at: SettingPath): Iterable<Problem> {
  yield* nameProblems(name, [...at, 'name']);
  if (Marker.from({ marker })?.is(name)) {
    yield fault(
      [...at, 'marker'],
      'cannot be told from the files that name gives. Choose another ending for one of them.',
    );
  }
  yield* timeZoneProblems(timezone, at);
  if (timezone && !name.includes('{time:')) {
    yield fault(
      [...at, 'timezone'],
      'applies only to a pattern in name, such as {time:yyyyMMdd}. {time} is always in UTC.',
    );
  }
}

function formatFault(field: string, format: string): string | undefined {
  if (field === 'time') return timePatternFault(format);
  if (field !== 'seq') return 'only {seq} and {time} take a format.';
  const isWidth = /^\d+$/.test(format) && Number(format) >= 1 && Number(format) <= MAX_SEQ_WIDTH;
  return isWidth ? undefined : `write the number of digits, from 1 to ${MAX_SEQ_WIDTH}, as in {seq:4}.`;
}

function* nameProblems(template: string, at: SettingPath): Iterable<Problem> {
  const parts = NAME_PARTS.map((part) => `{${part}}`);
  for (const name of placeholders(template)) {
    const [field = '', format] = name.split(/:(.*)/s);
    if (!NAME_PARTS.includes(field)) {
      yield fault(at, `has an unknown {${name}}.${didYouMean(`{${field}}`, parts)} Use ${parts.join(', ')}.`);
    } else if (format !== undefined) {
      const cause = formatFault(field, format);
      if (cause) yield fault(at, `has a wrong {${name}}: ${cause}`);
    }
  }
  if (/[{}]/.test(template.replace(PLACEHOLDER, ''))) yield fault(at, 'has a { or } without its partner.');
  if (template.includes('\\') || template.split('/').some((step) => step === '' || step.startsWith('.'))) {
    yield fault(
      at,
      'must name a file within the folder that is not hidden: no part may be empty, start with a dot, or hold a backslash.',
    );
  }
}
