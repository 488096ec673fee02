type Write = (fields: Record<string, unknown>, text: string) => void;

/** The part of pino's logger that Millrace uses. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}
