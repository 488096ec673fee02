import { exposureProblems, inspectConfig, type Route } from '#config';
import { UsageError } from '#core';
import { checked } from '../checked-config';
import { chosen, listed } from '../chosen';
import { columns, configOption, parseCommandLine } from '../options';

const usage = {
  name: 'check',
  description:
    'Validates the configuration, with the schemas, modules and keys that it names, and connects to nothing.\nEach error gives its file and line. Warnings do not change the exit status.',
  options: {
    config: configOption,
    route: { description: 'Only these routes need their variables, and are listed', value: 'LIST' },
    print: { description: 'Print the routes as YAML, with rows and anchors filled in, and without secrets' },
    host: {
      description: 'Also check that it is safe to listen on this address',
      value: 'HOST',
      variable: 'MILLRACE_HOST',
      default: '127.0.0.1',
    },
    port: {
      description: 'The port that it will listen on, to tell which URLs are its own',
      value: 'PORT',
      variable: 'MILLRACE_PORT',
      default: '7400',
    },
  },
  examples: [
    'millrace check',
    'millrace check --print --route orders-acme',
    'millrace check --config production.yaml --host 0.0.0.0',
  ],
} as const;

function flow({ name, from, read, to }: Route): [string, string] {
  const sources = [...new Set(from.map(({ kind }) => kind))].join(', ');
  const destinations = to.map(({ name, write, target }) => `${name} (${write.format}, ${target.kind})`).join(', ');
  return [
    name,
    `${read.format} from ${sources}${destinations ? ` to ${destinations}` : ', for acknowledgements alone'}`,
  ];
}

export async function main(args: string[]): Promise<number> {
  const { options } = parseCommandLine(usage, args);
  const site = { address: { host: options.host, port: Number(options.port) } };
  const inspection = await inspectConfig(options.config, process.env, site, listed(options.route));
  const config = await checked(inspection, { refusesExpired: true, readsTables: true });
  const names = chosen(
    'route',
    options.route,
    config.routes.map(({ name }) => name),
  );
  const routes = config.routes.filter(({ name }) => names.includes(name));
  for (const warning of config.warnings) console.error(warning);
  const exposed = exposureProblems({ ...config, routes }, options.host);
  if (exposed.length > 0) throw new UsageError(exposed.map((problem) => `${options.config}: ${problem}`).join('\n'));
  console.log(
    options.print ? inspection.print(names).trimEnd() : `${options.config} is valid.\n${columns(routes.map(flow))}`,
  );
  return 0;
}
