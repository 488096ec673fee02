import { inspectConfig, type Config, type Inspection, type Route, type Site } from '#config';
import { errorText, UsageError } from '#core';
import { keyProblems, openReader } from '#formats';
import { createMapper, modulePool } from '#mapping';
import type { Problem, SettingPath } from '#settings';
import { tableProblems } from './table-problems';

interface CheckOptions {
  refusesExpired?: boolean;
  /** Also reads the tables of `$table`. A server leaves that to its splitter, so that no other role holds them. */
  readsTables?: boolean;
  /** The routes that will be used. The others may lack variables. */
  only?: readonly string[];
  toBuild?: (inspection: Inspection) => Route[];
}

async function attempt(path: SettingPath, build: () => unknown): Promise<Problem[]> {
  try {
    await build();
    return [];
  } catch (error) {
    // A mapper's own error adds only the route and destination to its cause.
    return [{ path, message: errorText((error instanceof UsageError && error.cause) || error) }];
  }
}

/** Builds a mapper from each part of the route alone, to learn which settings are at fault. */
async function locateFaults(route: Route): Promise<Problem[]> {
  const bare: Route = {
    ...route,
    read: { ...route.read, types: undefined },
    schema: undefined,
    reply: undefined,
    to: [],
  };
  const part = (path: SettingPath, settings: Partial<Route>) =>
    attempt(['routes', route.name, ...path], () => createMapper({ ...bare, ...settings }));
  const problems = await part([], {});
  if (problems.length > 0) return problems;
  problems.push(
    ...(await part(['read', 'types'], { read: route.read })),
    ...(await part(['schema'], { schema: route.schema })),
  );
  for (const destination of route.to) {
    const at = ['to', destination.name];
    const unmapped = await part([...at, 'write'], { to: [{ ...destination, map: undefined }] });
    problems.push(...(unmapped.length > 0 ? unmapped : await part([...at, 'map'], { to: [destination] })));
  }
  return problems;
}

/** What shows only once a route's reader, schema, modules and writers are built. */
async function buildProblems(route: Route): Promise<Problem[]> {
  const at = ['routes', route.name];
  const reading = await attempt([...at, 'read'], () => openReader(route.read));
  const mapping = await attempt(at, () => createMapper(route));
  const located = mapping.length > 0 ? await locateFaults(route) : [];
  return [...reading, ...(located.length > 0 ? located : mapping)];
}

/** An expired key must not keep a server's other routes from starting. */
async function pgpProblems({ name, read, to }: Route, refusesExpired: boolean): Promise<Problem[]> {
  const uses = [
    { at: ['read'], pgp: read.pgp },
    ...to.map((one) => ({ at: ['to', one.name, 'write'], pgp: one.write.pgp })),
  ];
  const problems: Problem[] = [];
  for (const { at, pgp } of uses) {
    for (const { path, message, warning, isLapse } of pgp ? await keyProblems(pgp) : [])
      problems.push({
        path: ['routes', name, ...at, 'pgp', ...path],
        message,
        warning: warning || (isLapse && !refusesExpired),
      });
  }
  return problems;
}

/**
 * As `loadConfig`, and also builds every route, which loads its `map` modules and PGP keys. The `UsageError` lists the warnings
 * among the errors. `toBuild` may leave out routes that are known to work.
 */
export async function loadCheckedConfig(file: string, site?: Site, options: CheckOptions = {}): Promise<Config> {
  return checked(await inspectConfig(file, process.env, site, options.only), options);
}

/** As `loadCheckedConfig`, for a configuration that has been inspected. */
export async function checked(
  inspection: Inspection,
  { refusesExpired = false, readsTables, toBuild }: CheckOptions,
): Promise<Config> {
  const { config, problems, describe } = inspection;
  const routes = toBuild?.(inspection) ?? inspection.routes;
  const refused = new Set(
    problems.filter(({ warning }) => !warning).map(({ path }) => path[0] === 'routes' && path[1]),
  );
  const unbuilt = (await Promise.all(routes.filter(({ name }) => !refused.has(name)).map(buildProblems))).flat();
  if (readsTables) unbuilt.push(...(await tableProblems(inspection)));
  // This process may have no use for those modules.
  modulePool.clear();
  const ofKeys = (await Promise.all(routes.map((route) => pgpProblems(route, refusesExpired)))).flat();
  const all = [...problems, ...unbuilt, ...ofKeys];
  if (config && all.every(({ warning }) => warning)) return { ...config, warnings: describe(all) };
  throw new UsageError(describe(all).join('\n'));
}
