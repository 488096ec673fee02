export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

/** No more than `count` in any stretch of `periodMs`. */
export interface Rate {
  count: number;
  periodMs: number;
}

const MS_PER: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const BYTES_PER: Record<string, number> = {
  '': 1,
  B: 1,
  kB: 1e3,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
  TB: 1e12,
  KiB,
  MiB,
  GiB,
  TiB: 1024 * GiB,
};

function parseQuantity(text: string, units: Record<string, number>): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-zA-Z]*)$/.exec(text) ?? [];
  const factor = Object.hasOwn(units, unit) ? units[unit] : undefined;
  return amount === undefined || factor === undefined ? undefined : Math.round(Number(amount) * factor);
}

/** `250ms`, `10m`, `7d`, in milliseconds. */
export function parseDuration(text: string): number | undefined {
  return parseQuantity(text, MS_PER);
}

/** `4096`, `20MB`, `256MiB`, in bytes. */
export function parseSize(text: string): number | undefined {
  return parseQuantity(text, BYTES_PER);
}

/** `600/m`, `1/2s`. */
export function parseRate(text: string): Rate | undefined {
  const [, count, period = ''] = /^([1-9]\d*) ?\/ ?(.+)$/.exec(text) ?? [];
  const periodMs = parseDuration(/^\d/.test(period) ? period : `1${period}`);
  return count && periodMs ? { count: Number(count), periodMs } : undefined;
}

export function formatSize(bytes: number): string {
  const [unit, factor] = Object.entries({ GiB, MiB, KiB }).find(([, size]) => bytes >= size) ?? ['bytes', 1];
  return `${Number((bytes / factor).toFixed(1))} ${unit}`;
}
