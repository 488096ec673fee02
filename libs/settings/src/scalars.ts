import { z } from 'zod';
import { parseDuration, parseRate, parseSize } from '#core';

function quantity<T>(id: string, expected: string, parse: (text: string) => T | undefined) {
  const error = `must be ${expected}`;
  return z
    .union([z.string(), z.number()], { error })
    .transform((written, context) => {
      const value = parse(String(written));
      if (value !== undefined) return value;
      context.addIssue({ code: 'custom', message: error });
      return z.NEVER;
    })
    .meta({ title: id });
}

/** In milliseconds. */
export const duration = quantity('duration', 'a duration with its unit, such as 250ms, 30s, 10m, 2h or 7d', (text) =>
  text === '0' ? 0 : parseDuration(text),
);

/** In milliseconds, and not zero. */
export const period = quantity(
  'duration',
  'a duration above zero with its unit, such as 250ms, 30s, 10m, 2h or 7d',
  (text) => parseDuration(text) || undefined,
);

/** A period that one timer measures. Node fires a longer timer at once. */
export const timeout = period.refine((ms) => ms <= 24 * 86_400_000, 'must be at most 24d');

/** `4096`, `20MB`, `256MiB`, as bytes. */
export const size = z.union([z.number(), z.string()]).transform((written, context) => {
  const bytes = parseSize(String(written));
  if (bytes) return bytes;
  context.addIssue({ code: 'custom', message: `"${written}" is not a size; write one such as 4096, 20MB or 256MiB` });
  return z.NEVER;
});

export const rate = quantity('rate', 'a count and a period, such as 600/m or 1/2s', parseRate);

export const count = z.int().min(1);

export const text = z.string().min(1);

/** Relative to the configuration file. */
export const localPath = text
  .refine((path) => !path.includes('-----BEGIN'), { error: 'must be the path of a file, not its content', abort: true })
  .refine((path) => !/\p{Cc}/u.test(path), 'has a control character. A path with a backslash needs single quotes')
  .meta({ title: 'path' });

export const name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, 'must be a letter followed by letters, digits, _ and -, at most 64 in all');

/** One name, or a list of them. */
export const names = z.union([name.transform((one) => [one]), z.array(name)]);

export const token = z.string().regex(/^[!-~]+$/, 'must be printable ASCII with no space or line break');

export function url(...protocols: string[]) {
  const starts = protocols.map((protocol) => `${protocol}://`);
  function faultOf(written: string): string {
    if (!starts.some((start) => written.startsWith(start)))
      return `must be a URL that starts with ${starts.join(' or ')}`;
    return written.includes('@')
      ? 'is not a valid URL. In a user or password, write / as %2F, ? as %3F and # as %23'
      : 'is not a valid URL. Check its host and port';
  }
  return z
    .string()
    .refine(
      (written) => protocols.includes(URL.parse(written)?.protocol.slice(0, -1) ?? '') && written.includes('://'),
      { error: ({ input }) => faultOf(String(input)) },
    )
    .meta({ title: 'URL' });
}

/** For an object's `check`: exactly one of these settings is present. It runs beside other errors. */
export function exactlyOneOf(...keys: string[]) {
  const found = (value: object) => keys.filter((key) => (value as Record<string, unknown>)[key] !== undefined);
  return z.refine<object>((value) => found(value).length === 1, {
    when: ({ value }) => typeof value === 'object' && value !== null && !Array.isArray(value),
    params: { oneOf: keys },
    error: ({ input }) => {
      const present = found(input as object);
      return present.length ? `has ${present.join(' and ')}, and can have only one` : `needs one of ${keys.join(', ')}`;
    },
  });
}
