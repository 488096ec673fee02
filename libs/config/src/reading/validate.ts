import type { z } from 'zod';
import { valueAt, type Problem, type SettingPath } from '#settings';
import { IssueExplainer, NO_MESSAGE, satisfiesKind, specificIssues } from './issues';
import type { WrittenFile } from './written-file';

export interface Validated<T> {
  /** Undefined if there are problems. */
  value?: T;
  problems: Problem[];
}

/**
 * Checks the file against its schema. Only the schema knows whether `2222` is a port or a password, so a scalar of the
 * wrong kind is given its other reading and the file is checked again.
 */
export function validate<T>(file: WrittenFile, schema: z.ZodType<T>): Validated<T> {
  const { value, issues } = parseAt(file, [], schema);
  return { value, problems: issues.length > 0 ? new IssueExplainer(file).explain(issues) : [] };
}

function parseAt<T>(file: WrittenFile, path: SettingPath, schema: z.ZodType<T>) {
  for (;;) {
    // Compiling each object's parser costs more than it saves on data that is parsed once.
    const { data, error } = schema.safeParse(valueAt(file.data, path), { jitless: true, error: () => NO_MESSAGE });
    const issues = specificIssues(error?.issues ?? []);
    const reread = issues.filter((issue) =>
      file.reread([...path, ...issue.path], (reading) => satisfiesKind(issue, reading)),
    );
    if (reread.length === 0) return { value: data, issues };
  }
}

/** A part of a file, if that part is right. */
export function validPart<T>(file: WrittenFile, path: SettingPath, schema: z.ZodType<T>): T | undefined {
  return parseAt(file, path, schema).value;
}
