import { dirname, join, resolve } from 'node:path';
import type { Type } from '@nestjs/common';
import { exposureProblems, type Config } from '#config';
import { ROLES, UsageError, type Role } from '#core';
import type * as RuntimeLibrary from '#runtime';
import { OncePolicy } from '../once/policy';
import { chosen, listed } from '../chosen';
import { configOption, parseCommandLine } from '../options';
import { ConfigFiles } from '../reloading/config-files';
import { watch } from '../reloading/watch';
import { stopSignal } from '../signals';

/** Each role's code is loaded only by a process that has it. */
const MODULES: Record<Role, () => Type> = {
  gateway: () => (require('#gateway') as typeof import('#gateway')).GatewayModule,
  poller: () => (require('#poller') as typeof import('#poller')).PollerModule,
  splitter: () => (require('#splitter') as typeof import('#splitter')).SplitterModule,
  repository: () => (require('#repository') as typeof import('#repository')).RepositoryModule,
  delivery: () => (require('#delivery') as typeof import('#delivery')).DeliveryModule,
};
const LOG_LEVELS = ['debug', 'info', 'warn', 'error'];

const usage = {
  name: 'run',
  description:
    'Runs the five roles in one process, or some of them. SIGTERM or Ctrl-C finishes or hands back the work in hand. SIGHUP reloads the configuration.',
  options: {
    config: configOption,
    role: {
      description: `Only these roles, of ${ROLES.join(',')}`,
      value: 'LIST',
      variable: 'MILLRACE_ROLE',
    },
    route: { description: 'Only these routes', value: 'LIST', variable: 'MILLRACE_ROUTE' },
    once: { description: 'Take what the mailboxes hold, deliver it, print a summary and exit' },
    watch: { description: 'Reload the configuration when its files change' },
    redis: { description: 'The store, in place of the embedded one', value: 'URL', variable: 'MILLRACE_REDIS_URL' },
    data: {
      description: "The embedded store's folder; .millrace beside the configuration unless given",
      value: 'DIR',
      variable: 'MILLRACE_DATA',
    },
    host: { description: 'The address to listen on', value: 'HOST', variable: 'MILLRACE_HOST', default: '127.0.0.1' },
    port: { description: 'The port to listen on', value: 'PORT', variable: 'MILLRACE_PORT', default: '7400' },
    'log-level': {
      description: LOG_LEVELS.join(', '),
      value: 'LEVEL',
      variable: 'MILLRACE_LOG_LEVEL',
      default: 'info',
    },
  },
  examples: ['millrace run', 'millrace run --once', 'millrace run --role splitter,delivery --redis redis://store:6379'],
} as const;

function addressOf(host: string, port: string) {
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65535)
    throw new UsageError(`The port must be a number up to 65535, not "${port}".`);
  return { host, port: Number(port) };
}

/** The configuration as the options change it, and the routes that they choose. `host` is where a gateway listens. */
function fit(written: Config, { redis, route }: { redis?: string; route?: string }, host?: string) {
  const store = redis ? { ...written.store, url: redis, sentinel: undefined, cluster: undefined } : written.store;
  const config = { ...written, store };
  const names = new Set(
    chosen(
      'route',
      route,
      config.routes.map(({ name }) => name),
    ),
  );
  const routes = config.routes.filter(({ name }) => names.has(name));
  const exposed = host === undefined ? [] : exposureProblems({ ...config, routes }, host);
  if (exposed.length > 0) throw new UsageError(exposed.join('\n'));
  return { config, routes };
}

export async function main(args: string[]): Promise<number> {
  const { options } = parseCommandLine(usage, args);
  let hasHungUp = false;
  let onHangUp = (): void => void (hasHungUp = true);
  const signalled = stopSignal(() => onHangUp());

  if (options.once && options.role)
    throw new UsageError('--once runs every role that it needs, so it takes no --role.');
  if (options.once && options.watch) throw new UsageError('--once does not reload, so it takes no --watch.');
  const roles = chosen('role', options.role, ROLES).filter((role) => !options.once || role !== 'gateway');
  const [level = 'info'] = chosen('log level', options['log-level'], LOG_LEVELS);
  const address = options.once ? undefined : addressOf(options.host, options.port);
  // The other roles serve only health and metrics.
  const intake = roles.includes('gateway') ? address : undefined;
  const source = new ConfigFiles({ file: options.config, address: intake, only: listed(options.route) }, (read) =>
    fit(read, options, intake?.host),
  );
  const revision = await source.readFirst();
  const { config, routes } = revision;

  const { createLog, launch } = require('#runtime') as typeof RuntimeLibrary;
  const log = createLog(level);
  if (options.once) onHangUp = () => log.warn('Got SIGHUP, and carrying on. SIGTERM stops Millrace');
  for (const warning of config.warnings) log.warn(warning);
  const dataDir = resolve(options.data ?? join(dirname(config.file), '.millrace'));
  const services = roles.map((role) => MODULES[role]());
  const policy = options.once ? new OncePolicy() : undefined;
  const launched = await launch({ ...revision, source, roles, services, dataDir, address, policy, log });
  try {
    if (policy) {
      const { runOnce } = require('../once/run-once') as typeof import('../once/run-once');
      return await Promise.race([runOnce(launched, policy, signalled, log), launched.failed]);
    }
    log.info({ url: launched.url, roles, routes: routes.map(({ name }) => name) }, `Listening on ${launched.url}`);
    const ended = Promise.race([signalled, launched.failed]);
    const started = launched.start();
    onHangUp = () => {
      log.info('Got SIGHUP, and reloading the configuration');
      void launched.reload();
    };
    if (hasHungUp) onHangUp();
    if (options.watch) void watch(source, () => launched.reload());
    await Promise.race([started.then(() => log.info('Ready')), ended]);
    log.info({ signal: await ended }, 'Stopping');
    return 0;
  } finally {
    await launched.stop();
  }
}
