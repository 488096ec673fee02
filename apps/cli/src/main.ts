import { errorCode, FatalError, UsageError } from '#core';
import { columns, HelpRequest } from './options';
import { commands, loadCommand } from './registry';
import { suggestion } from './suggestion';

const HELP = `Usage: millrace <command> [options]

A batching message gateway: it splits files and HTTP messages into items, batches them by rule, and delivers them at
the receiver's pace.

Commands:
${columns(Object.entries(commands))}

"millrace <command> --help" shows a command's options, and "millrace --version" the version.

Exit status: 0 done; 1 failed; 2 wrong usage or configuration; 3 finished, but something was dead-lettered, held,
unreadable or left queued.`;

async function dispatch([name, ...args]: string[]): Promise<number> {
  if (name === undefined) throw new UsageError(HELP);
  if (['help', '--help', '-h'].includes(name)) {
    if (args[0] === undefined) throw new HelpRequest(HELP);
    return dispatch([args[0], '--help']);
  }
  if (['--version', '-v', '-V'].includes(name)) {
    console.log((require('#package') as { version: string }).version);
    return 0;
  }
  if (Object.hasOwn(commands, name)) return loadCommand(name).main(args);
  const problem = name.startsWith('-')
    ? 'The command comes first, and its options after it.'
    : `Unknown command "${name}".${suggestion(name, Object.keys(commands))}`;
  throw new UsageError(`${problem}\nSee "millrace --help".`);
}

function report(error: unknown): number {
  if (error instanceof HelpRequest) {
    console.log(error.message);
    return 0;
  }
  console.error(error instanceof UsageError || error instanceof FatalError ? error.message : error);
  return error instanceof UsageError ? 2 : 1;
}

/** Runs one command line, and ends the process even if the command left a timer or a connection open. */
export async function start(args: string[]): Promise<never> {
  // A reader such as `head` that has seen enough is no failure. A lost log must not stop deliveries.
  process.stdout.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? 0 : report(error)));
  process.stderr.on('error', () => undefined);

  const status = await dispatch(args).catch(report);
  const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit(status);
}
