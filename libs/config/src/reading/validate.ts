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
  for (;;) {
    // Compiling each object's parser costs more than it saves on data that is parsed once.
    const result = schema.safeParse(file.data, { jitless: true, error: () => NO_MESSAGE });
    if (result.success) return { value: result.data, problems: [] };
    const issues = specificIssues(result.error.issues);
    const reread = issues.filter((issue) => file.reread(issue.path, (reading) => satisfiesKind(issue, reading)));
    if (reread.length === 0) return { problems: new IssueExplainer(file).explain(issues) };
  }
}

/** A part of a file that `validate` has refused, if that part is right. */
export function validPart<T>(file: WrittenFile, path: SettingPath, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(valueAt(file.data, path), { jitless: true }).data;
}
