const MAX_RETRY_AFTER_MS = 3_600_000;

/** At most an hour. A date counts from the server's own clock, where it shows that. */
export function retryAfterMs(headers: Record<string, string | string[] | undefined>): number | undefined {
  const [value = '', date = ''] = [headers['retry-after'], headers.date].map((header) => [header].flat()[0]?.trim());
  const parse = (text: string) => (/\d:\d\d:\d\d/.test(text) ? Date.parse(`${text.replace(/ GMT$/, '')} GMT`) : NaN);
  const delayMs = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : parse(value) - (parse(date) || Date.now());
  return Number.isNaN(delayMs) ? undefined : Math.min(Math.max(Math.ceil(delayMs), 0), MAX_RETRY_AFTER_MS);
}
