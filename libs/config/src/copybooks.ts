import { resolve } from 'node:path';
import { UsageError } from '#core';
import { withCopybook } from '#formats';
import { fault, type Problem, type SettingPath } from '#settings';
import type { Route } from './config';

/** The route with the fields of its copybooks. Undefined if one cannot be used, which is added to `problems`. */
export function withCopybooks(route: Route, problems: Problem[]): Route | undefined {
  const known = problems.length;
  function resolved<Settings extends { format: string }>(settings: Settings, side: 'read' | 'write', at: SettingPath) {
    try {
      return withCopybook(settings, side, route.projectFolder);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(fault(['routes', route.name, ...at, side, 'copybook'], error.message));
      return settings;
    }
  }
  const read = resolved(route.read, 'read', []);
  const to = route.to.map((one) => ({ ...one, write: resolved(one.write, 'write', ['to', one.name]) }));
  const copybooks = [route.read, ...route.to.map(({ write }) => write)].flatMap((settings) =>
    'copybook' in settings && typeof settings.copybook === 'string'
      ? resolve(route.projectFolder, settings.copybook)
      : [],
  );
  return problems.length === known ? { ...route, read, to, ...(copybooks.length > 0 && { copybooks }) } : undefined;
}
