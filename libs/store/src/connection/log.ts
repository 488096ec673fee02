type Write = (fields: Record<string, unknown>, text: string) => void;

/** The part of pino's logger that the store uses. */
export interface Log {
  info: Write;
  warn: Write;
  error: Write;
}
