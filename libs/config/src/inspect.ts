import { dirname, resolve } from 'node:path';
import { tableSettings } from '#formats';
import { pathText, valueAt, withPaths, type Problem } from '#settings';
import type { Config } from './config';
import { withCopybooks } from './copybooks';
import { describeProblems } from './reading/describe';
import { printRoutes } from './reading/printed-routes';
import { Sources } from './reading/sources';
import { validate, validPart } from './reading/validate';
import { WrittenFile } from './reading/written-file';
import { resolveRoute, resolveStore } from './resolve';
import { lookupProblems, lookupsIn, withTables, type PlacedLookup, type Tables } from './rows/lookups';
import { mailboxProblems } from './rules/mailboxes';
import { notifyProblems } from './rules/notify';
import type { Site } from './rules/places';
import { replacesProblems } from './rules/replaces';
import { routeProblems } from './rules/route';
import { serverProblems } from './rules/server';
import { storeProblems } from './rules/store';
import { configFile } from './schema/file';
import { route as routeSchema } from './schema/route';

export interface Inspection {
  /** Undefined if there is an error. */
  config?: Config;
  /** The routes that have no error of their own, and lack no variable. */
  routes: Config['routes'];
  /** Each `$table` of the routes. */
  lookups: PlacedLookup[];
  /** The tables that neither `each` nor an expression names. */
  unusedTables: Tables;
  problems: Problem[];
  /** As `Config.files`, as far as they could be found. */
  files: string[];
  /** One line for each problem, in the order of the file: `millrace.yaml:12:9: routes.orders.ceiling must be ...`. */
  describe: (problems: Problem[]) => string[];
  /** The routes of these names as YAML, without secrets. */
  print: (names: string[]) => string;
}

/** For a text that has no `each`. */
export function inspectText(text: string, file: string, env: NodeJS.ProcessEnv, site: Site = {}): Inspection {
  return inspectWritten(new WrittenFile(new Sources(text, file, env)), site);
}

/** Finds all that it can in one pass: the rules between settings are applied to each part that is right by itself. */
export function inspectWritten(written: WrittenFile, site: Site = {}): Inspection {
  const describe = (problems: Problem[]) => describeProblems(written, problems);
  const print = (names: string[]) => printRoutes(written, names);
  const files = [...written.sources.paths];
  if (written.data === undefined)
    return { routes: [], files, lookups: [], unusedTables: new Map(), problems: written.problems, describe, print };

  const path = resolve(written.sources.file);
  const { value, problems: refused } = validate(written, configFile);
  // A value with an unset variable has been reported, and is wrong in other ways only because of that.
  const reported = new Set(written.problems.map((problem) => pathText(problem.path)));
  // Routes may be missing only because their rows are.
  if (written.eachTables.size > 0 && written.problems.some(({ warning }) => !warning)) reported.add('routes');
  const problems = [...written.problems, ...refused.filter((problem) => !reported.has(pathText(problem.path)))];

  const tables: Tables = new Map();
  for (const name of Object.keys(valueAt(written.data, ['tables']) ?? {})) {
    const settings = validPart(written, ['tables', name], tableSettings);
    tables.set(name, settings && withPaths(settings, dirname(path), 'file'));
  }
  const lookups: PlacedLookup[] = [];

  const faulty = new Set(problems.map((problem) => problem.path[0] === 'routes' && problem.path[1]));
  const routes = Object.keys(valueAt(written.data, ['routes']) ?? {}).flatMap((name) => {
    const route = !faulty.has(name) && (value?.routes[name] ?? validPart(written, ['routes', name], routeSchema));
    if (!route) return [];
    const own = lookupsIn(valueAt(written.data, ['routes', name]), ['routes', name]);
    lookups.push(...own);
    return withCopybooks(withTables(resolveRoute(name, route, dirname(path)), own, tables), problems) ?? [];
  });
  const storeSchema = configFile.shape.store;
  const store = resolveStore(validPart(written, ['store'], storeSchema) ?? storeSchema.parse({}), dirname(path));
  const server = validPart(written, ['server'], configFile.shape.server);
  const routeNames = Object.keys(valueAt(written.data, ['routes']) ?? {});
  const complete = routes.filter(({ name }) => !written.incomplete.has(name));
  problems.push(
    ...serverProblems(server ?? {}, routeNames),
    ...notifyProblems(validPart(written, ['notify'], configFile.shape.notify) ?? {}, routeNames),
    ...lookupProblems(lookups, tables),
    ...storeProblems(store),
    ...replacesProblems(routes),
    ...complete.flatMap((route) => [
      ...routeProblems(route, (setting) => valueAt(written.data, setting) !== undefined),
    ]),
    ...mailboxProblems({ file: path, store, routes: complete }, site),
  );

  const valid = value && problems.every((problem) => problem.warning);
  const config = valid ? { ...value, file: path, files, store, routes, warnings: describe(problems) } : undefined;
  const used = new Set([...written.eachTables, ...lookups.map(({ table }) => table)]);
  const unusedTables = new Map([...tables].filter(([name]) => !used.has(name)));
  return { config, routes: complete, files, lookups, unusedTables, problems, describe, print };
}
