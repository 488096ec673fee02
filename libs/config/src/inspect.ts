import { dirname, resolve } from 'node:path';
import { pathText, valueAt, type Problem } from '#settings';
import type { Config } from './config';
import { withCopybooks } from './copybooks';
import { validate, validPart } from './reading/validate';
import { WrittenFile } from './reading/written-file';
import { resolveRoute, resolveStore } from './resolve';
import { mailboxProblems } from './rules/mailboxes';
import { notifyProblems } from './rules/notify';
import type { Site } from './rules/places';
import { replacesProblems } from './rules/replaces';
import { routeProblems } from './rules/route';
import { serverProblems } from './rules/server';
import { storeProblems } from './rules/store';
import { configFile } from './schema/file';
import { route as routeSchema } from './schema/route';

const MAX_SHOWN = 100;

export interface Inspection {
  /** Undefined if there is an error. */
  config?: Config;
  /** The routes that have no error of their own. */
  routes: Config['routes'];
  problems: Problem[];
  /** One line for each problem, in the order of the file: `millrace.yaml:12:9: routes.orders.ceiling must be ...`. */
  describe: (problems: Problem[]) => string[];
}

function describeIn(written: WrittenFile, file: string, problems: Problem[]): string[] {
  const lines = problems
    .map((problem) => ({ ...problem, ...written.position(problem) }))
    .sort((a, b) => a.line - b.line || a.col - b.col)
    .map(({ line, col, path, message, warning }) => {
      const follows =
        /^(must|is|has|needs|names|can|cannot|would|applies|unlocks|gives|reads|holds|writes|takes) /.test(message);
      const subject = path.length > 0 ? `${pathText(path)}${follows ? '' : ':'} ` : follows ? 'The file ' : '';
      return `${file}:${line}:${col}: ${warning ? 'warning: ' : ''}${subject}${message}${/[.?]$/.test(message) ? '' : '.'}`;
    });
  const distinct = [...new Set(lines)];
  const hidden = distinct.length - MAX_SHOWN;
  return hidden > 0 ? [...distinct.slice(0, MAX_SHOWN), `${file}: and ${hidden} more.`] : distinct;
}

/** Finds all that it can in one pass: the rules between settings are applied to each part that is right by itself. */
export function inspectText(text: string, file: string, env: NodeJS.ProcessEnv, site: Site = {}): Inspection {
  const written = new WrittenFile(text, env);
  const describe = (problems: Problem[]) => describeIn(written, file, problems);
  if (written.data === undefined) return { routes: [], problems: written.problems, describe };

  const path = resolve(file);
  const { value, problems: refused } = validate(written, configFile);
  // A value with an unset variable has been reported, and is wrong in other ways only because of that.
  const reported = new Set(written.problems.map((problem) => pathText(problem.path)));
  const problems = [...written.problems, ...refused.filter((problem) => !reported.has(pathText(problem.path)))];

  const faulty = new Set(problems.map((problem) => problem.path[0] === 'routes' && problem.path[1]));
  const routes = Object.keys(valueAt(written.data, ['routes']) ?? {}).flatMap((name) => {
    const route = !faulty.has(name) && (value?.routes[name] ?? validPart(written, ['routes', name], routeSchema));
    return route ? (withCopybooks(resolveRoute(name, route, dirname(path)), problems) ?? []) : [];
  });
  const storeSchema = configFile.shape.store;
  const store = resolveStore(validPart(written, ['store'], storeSchema) ?? storeSchema.parse({}), dirname(path));
  const server = validPart(written, ['server'], configFile.shape.server);
  const routeNames = Object.keys(valueAt(written.data, ['routes']) ?? {});
  problems.push(
    ...serverProblems(server ?? {}, routeNames),
    ...notifyProblems(validPart(written, ['notify'], configFile.shape.notify) ?? {}, routeNames),
    ...storeProblems(store),
    ...replacesProblems(routes),
    ...routes.flatMap((route) => [...routeProblems(route, (setting) => valueAt(written.data, setting) !== undefined)]),
    ...mailboxProblems({ file: path, store, routes }, site),
  );

  const valid = value && problems.every((problem) => problem.warning);
  const config = valid
    ? { ...value, file: path, files: [path], store, routes, warnings: describe(problems) }
    : undefined;
  return { config, routes, problems, describe };
}
