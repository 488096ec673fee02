/** The keys and list positions that lead to a setting. */
export type SettingPath = readonly PropertyKey[];

/** `message` follows the setting's name, says what to do, and never quotes a value that could be a secret. */
export interface Problem {
  path: SettingPath;
  message: string;
  /** The configuration works, though probably not as meant. */
  warning?: boolean;
  /** The place in the text, where `path` does not give it. */
  offset?: number;
  /** The row of `each`, where `path` does not give it. `template` is the route's name as it is written. */
  row?: { file: string; number: number; template: string };
}

export function fault(path: SettingPath, message: string): Problem {
  return { path, message };
}

export function warning(path: SettingPath, message: string): Problem {
  return { path, message, warning: true };
}

/** Such as `routes.orders.from[0].folder`. */
export function pathText(path: SettingPath): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
}

/** The value at `path` in plain data. */
export function valueAt(data: unknown, path: SettingPath): unknown {
  return path.reduce((value, step) => (value as Record<PropertyKey, unknown> | null | undefined)?.[step], data);
}
