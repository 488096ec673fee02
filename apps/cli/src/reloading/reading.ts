import type { Config, Route } from '#config';
import { readMounts } from '#connectors';
import { UsageError } from '#core';
import { loadCheckedConfig } from '../checked-config';
import { contentOf, digestOf, RouteFiles } from './route-files';

export interface ReadingRequest {
  file: string;
  /** Where this process takes messages, if it does. */
  address?: { host: string; port: number };
  /** The routes of `--route`. */
  only?: string[];
  /** The digests of the routes that run, by name. These need no second check. */
  known: Map<string, string>;
}

export interface Accepted {
  config: Config;
  /** Of the files that every process has. Keys are left out, as a role may do without them. */
  digest: string;
  /** By name: of the route's settings, and of the files that it uses. */
  routeDigests: Map<string, string>;
  /** By path. */
  moduleDigests: Map<string, string>;
}

/** Plain data, which can pass between threads. `files` are the paths and patterns on which the outcome depends. */
export type Reading = (Accepted | { errors: string }) & { files: string[] };

export async function readConfiguration({ file, address, only, known }: ReadingRequest): Promise<Reading> {
  const [mounts, used, routeDigests] = [readMounts(), new RouteFiles(), new Map<string, string>()];
  let written = [file];
  const files = () => [...written, ...used.all.map(({ path }) => path)];
  const isNew = (route: Route) => {
    const digest = digestOf(JSON.stringify([route, used.of(route).map((one) => one.digest)]));
    routeDigests.set(route.name, digest);
    return known.get(route.name) !== digest;
  };
  try {
    // A network mount that hangs must not keep the other routes from starting.
    const site = { address, mayExamine: (path: string) => mounts.get(path) !== false };
    const config = await loadCheckedConfig(file, site, {
      only,
      toBuild(inspection) {
        written = inspection.files;
        return inspection.routes.filter(isNew);
      },
    });
    for (const to of config.routes.flatMap((route) => route.to)) {
      const modules = used.of({ map: to.map });
      if (modules.length > 0) to.moduleDigest = digestOf(modules.map((one) => one.digest).join());
    }
    const shared = used.all.flatMap(({ kind, digest }) => (kind === 'key' ? [] : digest));
    const digest = digestOf([...written.map((path) => digestOf(contentOf(path))), ...shared].join());
    const modules = used.all.filter(({ kind }) => kind === 'module');
    const moduleDigests = new Map(modules.map((one) => [one.path, one.digest]));
    return { config, digest, routeDigests, moduleDigests, files: files() };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { errors: error.message, files: files() };
  }
}
