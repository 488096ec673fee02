import { readFileSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { LineCounter, parseDocument, type Node } from 'yaml';
import { z } from 'zod';
import { isMailbox } from '#connectors';
import type { Config, Route } from '#config';
import { errorText, parseDuration, UsageError } from '#core';
import { suggestion } from '../suggestion';

export const CASE_FILE = 'test.yaml';

export interface TestMessage {
  content: Buffer;
  source: string;
  /** Within its mailbox. Absent for a message that is posted. */
  path?: string;
  headers: Record<string, string>;
}

/** What happens to a route, in order. A step without a message is a flush. */
export interface TestCase {
  route: Route;
  startMs: number;
  steps: { atMs: number; message?: TestMessage }[];
}

const stepSchema = z.strictObject({
  at: z.string().optional(),
  file: z.string().optional(),
  text: z.string().optional(),
  flush: z.literal('true').optional(),
  name: z.string().optional(),
  source: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
});

const caseSchema = z.strictObject({
  route: z.string().optional(),
  start: z.iso
    .datetime({ offset: true, error: 'write a time such as 2030-01-01T08:00:00Z' })
    .default('2030-01-01T00:00:00Z'),
  input: z.array(stepSchema, { error: 'list what arrives, such as "- file: orders.json"' }).min(1),
});

type Refuse = (path: PropertyKey[], problem: string) => never;

/** Reads the case in a folder. A `UsageError` gives the line of what is wrong with it. */
export function loadCase(folder: string, { routes }: Config): TestCase {
  const file = join(folder, CASE_FILE);
  const lineCounter = new LineCounter();
  // Every value is text, so that a header such as 007 stays as it is written.
  const document = parseDocument(readFileSync(file, 'utf8'), { lineCounter, prettyErrors: false, schema: 'failsafe' });
  const at = (offset = 0) => `${file}:${lineCounter.linePos(offset).line}`;
  const refuse: Refuse = (path, problem) => {
    const node = document.getIn(path, true) as Node | undefined;
    const setting = path.findLast((part) => typeof part === 'string');
    throw new UsageError(`${at(node?.range?.[0])}: ${setting ? `${setting}: ` : ''}${problem}`);
  };
  const [syntaxError] = document.errors;
  if (syntaxError) throw new UsageError(`${at(syntaxError.pos[0])}: ${syntaxError.message}`);
  const parsed = caseSchema.safeParse(document.toJS() ?? {});
  if (!parsed.success) {
    const issue = parsed.error.issues.find(({ code }) => code === 'unrecognized_keys') ?? parsed.error.issues[0];
    if (issue?.code !== 'unrecognized_keys') return refuse(issue?.path ?? [], issue?.message ?? '');
    const [key = ''] = issue.keys;
    const known = Object.keys(issue.path.length > 0 ? stepSchema.shape : caseSchema.shape);
    return refuse([...issue.path, key], `there is no such setting.${suggestion(key, known)}`);
  }

  const { route: name, start, input } = parsed.data;
  const route = routes.find((known) => known.name === name || (name === undefined && routes.length === 1));
  if (!route) return refuse(['route'], `name one of ${routes.map((known) => known.name).join(', ')}`);
  const startMs = Date.parse(start);
  let latestMs = startMs;
  const steps = input.map((step, index) => {
    const refuseStep: Refuse = (path, problem) => refuse(['input', index, ...path], problem);
    if (step.at !== undefined) {
      const afterMs =
        parseDuration(step.at) ?? refuseStep(['at'], 'write the time since the start, such as 90s or 10m');
      if (startMs + afterMs < latestMs) refuseStep(['at'], 'it is earlier than the step before it');
      latestMs = startMs + afterMs;
    }
    if ([step.file, step.text, step.flush].filter((given) => given !== undefined).length !== 1) {
      refuseStep([], 'each step needs exactly one of file, text and flush');
    }
    return { atMs: latestMs, message: step.flush ? undefined : messageOf(step, index, folder, route, refuseStep) };
  });
  return { route, startMs, steps };
}

function messageOf(
  step: z.output<typeof stepSchema>,
  index: number,
  folder: string,
  { from }: Route,
  refuse: Refuse,
): TestMessage {
  const source = from.find((one) => (step.source ? one.name === step.source : !step.headers || !isMailbox(one)));
  if (step.source && !source) refuse(['source'], `name one of ${from.map(({ name }) => name).join(', ')}`);
  if (!source || (step.headers && isMailbox(source))) refuse(['headers'], 'only an http source has headers');
  let content: Buffer;
  try {
    content = step.file === undefined ? Buffer.from(step.text ?? '') : readFileSync(resolve(folder, step.file));
  } catch (error) {
    refuse(['file'], errorText(error));
  }
  const path = posix.normalize(step.name ?? basename(step.file ?? `input-${index + 1}`));
  const headers = Object.entries(step.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  return {
    content,
    source: source.name,
    path: isMailbox(source) ? path : undefined,
    headers: Object.fromEntries(headers),
  };
}
