import type { z } from 'zod';
import { closest, didYouMean, fault, valueAt, type Problem, type SettingPath } from '#settings';
import { settingsAt, writtenShape, type Shape } from '../json-schema';
import { withDefaultFormats } from '../schema/route';
import type { WrittenFile } from './written-file';

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, with "- " before each entry',
  object: 'settings, each written as name: value',
  record: 'entries by name, each written as name: value with no "- "',
};

const COUNTED_IN: Record<string, string> = { string: 'characters', array: 'entries' };

/** Words that other products use for a setting. */
const SYNONYMS: Record<string, string[]> = {
  from: ['source', 'sources', 'input', 'inputs'],
  to: ['destination', 'destinations', 'output', 'outputs'],
  path: ['dir', 'directory', 'folder'],
  match: ['glob', 'pattern'],
  every: ['interval', 'poll'],
  count: ['size', 'items'],
  window: ['timeout', 'period', 'interval'],
  schedule: ['cron'],
  when: ['filter', 'if', 'where'],
  encoding: ['charset', 'codepage'],
  delimiter: ['separator'],
  format: ['type'],
};

const isKindMismatch = ({ code, path }: Issue) =>
  path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');

/** Replaces the failure of a union by the issues of the one alternative that was evidently meant. */
export function specificIssues(issues: Issue[]): Issue[] {
  return issues.flatMap((issue) => {
    if (issue.code !== 'invalid_union') return [issue];
    const [meant] = issue.errors.filter((errors) => !errors.some(isKindMismatch)).sort((a, b) => a.length - b.length);
    return meant ? specificIssues(meant.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }))) : [issue];
  });
}

/** Whether a value is of the kind that the issue asks for. */
export function satisfiesKind(issue: Issue, value: unknown): boolean {
  if (issue.code === 'invalid_union') return issue.errors.flat().some((inner) => satisfiesKind(inner, value));
  if (issue.code === 'invalid_value') return (issue.values as unknown[]).includes(value);
  return issue.code === 'invalid_type' && typeof value === (issue.expected === 'int' ? 'number' : issue.expected);
}

function expectation(issue: Issue): string {
  if (issue.code === 'invalid_type') return KINDS[issue.expected] ?? issue.expected;
  if (issue.code === 'invalid_value') return issue.values.map(String).join(' or ');
  return issue.code === 'invalid_union' ? [...new Set(issue.errors.flat().map(expectation))].join(', or ') : '';
}

function choices(issue: Issue): string[] | undefined {
  if (issue.code === 'invalid_value') return issue.values.map(String);
  return issue.code === 'invalid_union' && 'options' in issue ? issue.options?.map(String) : undefined;
}

/** Stands in for the issues that bring no message of their own. */
export const NO_MESSAGE = 'is not valid';

function wrongValue(issue: Issue, value: unknown): string {
  const allowed = choices(issue);
  if (allowed) {
    const hint = typeof value === 'string' ? didYouMean(value, allowed) : '';
    const listed = allowed.map((choice) => (/^\w/.test(choice) ? choice : `'${choice}'`));
    return `must be ${allowed.length > 1 ? 'one of ' : ''}${listed.join(', ')}.${hint}`;
  }
  if (issue.code === 'invalid_key') return `is not a usable name: it ${wrongValue(issue.issues[0] ?? issue, value)}`;
  if (issue.message !== NO_MESSAGE) return issue.message;
  if (issue.code === 'too_small' && issue.origin !== 'number' && issue.minimum === 1) return 'must not be empty';
  if (issue.code === 'too_small' || issue.code === 'too_big') {
    const [inclusive, exclusive] = issue.code === 'too_small' ? ['at least', 'above'] : ['at most', 'below'];
    const limit = `${issue.inclusive === false ? exclusive : inclusive} ${issue.code === 'too_small' ? issue.minimum : issue.maximum}`;
    const unit = COUNTED_IN[issue.origin];
    return unit ? `must have ${limit} ${unit}` : `must be ${limit}`;
  }
  if (issue.code === 'invalid_format') return `must match ${issue.pattern ?? issue.format}`;
  const expected = expectation(issue);
  if (value === null)
    return `has no value. ${expected === KINDS.object ? 'Indent its settings below it, or write {}' : `It must be ${expected}`}`;
  const bracketed = expected === KINDS.string && typeof value === 'object';
  return `must be ${expected}${bracketed ? '. A value that starts with { or [ needs quotes around it' : ''}`;
}

let shape: Shape | undefined;

/** Turns the schema's issues into problems that say what to do. */
export class IssueExplainer {
  private readonly shape = (shape ??= writtenShape());
  private readonly data: unknown;
  /** The places where a mistyped key explains why a setting is missing. */
  private readonly meant = new Set<string>();

  constructor(private readonly file: WrittenFile) {
    const routes = Object.entries(valueAt(file.data, ['routes']) ?? {});
    this.data = { routes: Object.fromEntries(routes.map(([name, route]) => [name, withDefaultFormats(route)])) };
  }

  explain(issues: Issue[]): Problem[] {
    const unknown = issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map((key) => this.unknownSetting(issue.path, key)) : [],
    );
    return [...unknown, ...issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? [] : this.other(issue)))];
  }

  private names(path: SettingPath): string[] {
    return Object.keys(settingsAt(this.shape, this.data, path));
  }

  private unknownSetting(path: SettingPath, key: string): Problem {
    const known = this.names(path);
    const unknown = (fix: string, meant?: SettingPath) => {
      if (meant) this.meant.add(JSON.stringify(meant));
      return fault([...path, key], `is not a setting here. ${fix}`);
    };
    const homes = known.filter((name) => this.names([...path, name]).includes(key));
    const written = homes.filter((name) => valueAt(this.file.data, [...path, name]) !== undefined);
    const [home] = written;
    if (home) return unknown(`It belongs under ${written.join(' or ')}: indent it further.`, [...path, home, key]);

    const similar =
      known.find((name) => Object.hasOwn(SYNONYMS, name) && SYNONYMS[name]?.includes(key)) ?? closest(key, known);
    if (similar) return unknown(`Did you mean ${similar}?`, [...path, similar]);
    for (let length = path.length - 1; length >= 0; length--) {
      const outer = path.slice(0, length);
      if (!this.names(outer).includes(key)) continue;
      return unknown(`It belongs beside ${String(path[length])}: indent it less.`, [...outer, key]);
    }
    if (homes.length > 0) return unknown(`It belongs under ${homes.join(' or ')}.`);
    return unknown(`The settings are ${known.join(', ')}.`);
  }

  private other(issue: Issue): Problem[] {
    const { path } = issue;
    const value = valueAt(this.file.data, path);
    const filled = this.file.filled(path);
    const explained = (place: SettingPath) => this.meant.has(JSON.stringify(place));
    const oneOf = issue.code === 'custom' ? (issue.params?.oneOf as string[] | undefined) : undefined;
    if (oneOf?.some((key) => explained([...path, key]))) return [];

    if (value === undefined && issue.code !== 'custom') {
      if (explained(path)) return [];
      if (filled) return [fault(path, `is required, but ${filled.origin} is empty.`)];
      const { description = '' } = settingsAt(this.shape, this.data, path.slice(0, -1))[String(path.at(-1))] ?? {};
      const allowed = choices(issue);
      return [fault(path, `is required. ${allowed ? `It is one of ${allowed.join(', ')}.` : description}`.trim())];
    }
    if (issue.code === 'invalid_type' && issue.expected === 'object' && value !== null) {
      const names = this.names(path);
      const example = names.find((name) => ['type', 'format', 'path', 'url', 'folder'].includes(name)) ?? names[0];
      return [fault(path, `must be ${KINDS.object}, such as { ${example}: ... }`)];
    }
    const startsBadly = issue.code === 'invalid_key' && this.file.rowAt(path) && /^[\d_-]/.test(String(path.at(-1)));
    const message =
      wrongValue(issue, value) + (startsBadly ? '. Put a word before the cell, as in orders-${each.id}' : '');
    if (!filled) return [fault(path, message)];
    const { origin, hasVariables } = filled;
    if (value === '')
      return [
        fault(path, `is empty, because ${origin} is. Give it a value, or end it with :-} to leave the setting unset.`),
      ];
    const quotesValue =
      hasVariables && issue.code === 'custom' && String(value).length > 3 && message.includes(String(value));
    return [fault(path, `${quotesValue ? NO_MESSAGE : message.replace(/\.$/, '')} (its value comes from ${origin})`)];
  }
}
