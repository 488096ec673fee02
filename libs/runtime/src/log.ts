import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import type PinoPretty from 'pino-pretty';

export type Log = Logger;

/** Drops what cannot be written, as to a closed terminal or a full disk: a lost log must not stop deliveries. */
function standardError(format: (line: string) => string = (line) => line): DestinationStream {
  // A stream that has failed keeps its lines to try them again, without any bound, so a new one takes over.
  const open = (): DestinationStream => destination({ dest: 2, sync: true }).on('error', () => (stream = open()));
  let stream = open();
  return { write: (line) => stream.write(format(line)) };
}

/** To standard error: JSON lines, or readable text on a terminal. */
export function createLog(level: string): Log {
  const options = {
    level,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    // A library's error may carry the request that failed, with users' data or credentials in it.
    serializers: { err: (error: Error) => ({ message: error.message, stack: error.stack }) },
  };
  if (!process.stderr.isTTY) return pino(options, standardError());
  const pretty = require('pino-pretty') as typeof PinoPretty;
  const messageFormat = (line: Record<string, unknown>) => {
    const { route, msg, err } = line as { route?: string; msg: string; err?: Error };
    const text = `${route ? `${route}: ` : ''}${msg}${err ? `: ${err.message}` : ''}`;
    return text.replace(/\p{Cc}/gu, ' ');
  };
  const style = { hideObject: true, ignore: 'pid,hostname', translateTime: 'SYS:HH:MM:ss', messageFormat };
  return pino(options, standardError(pretty.prettyFactory(style)));
}
