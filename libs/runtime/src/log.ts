import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import type PinoPretty from 'pino-pretty';

export type Log = Logger;

/** To standard error: JSON lines, or readable text on a terminal. */
export function createLog(level: string): Log {
  const options = {
    level,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    // A library's error may carry the request that failed, with users' data or credentials in it.
    serializers: { err: (error: Error) => ({ message: error.message, stack: error.stack }) },
  };
  if (!process.stderr.isTTY) return pino(options, destination({ dest: 2, sync: true }));
  const pretty = require('pino-pretty') as typeof PinoPretty;
  const messageFormat = (line: Record<string, unknown>) => {
    const { route, msg, err } = line as { route?: string; msg: string; err?: Error };
    const text = `${route ? `${route}: ` : ''}${msg}${err ? `: ${err.message}` : ''}`;
    return text.replace(/\p{Cc}/gu, ' ');
  };
  const style = { hideObject: true, ignore: 'pid,hostname', translateTime: 'SYS:HH:MM:ss', messageFormat };
  return pino(options, pretty({ ...style, destination: 2, sync: true }));
}
