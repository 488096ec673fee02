const whole = new Intl.NumberFormat('en');
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function count(value: number): string {
  return whole.format(value);
}

/** For a figure with little room. */
export function roughly(value: number): string {
  return brief.format(Math.round(value * 100) / 100);
}

export function counted(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const value = bytes / 1024 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** In its two largest units. */
export function duration(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.max(0, Math.round(ms / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'min'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([value]) => value > 0);
  if (first < 0) return '0 s';
  return parts
    .slice(first, first + 2)
    .flatMap(([value, unit]) => (value > 0 ? `${value} ${unit}` : []))
    .join(' ');
}

/** Gives a visible form to characters that would hide, or would turn the text around them. Tabs and line ends stay. */
export function visible(text: string): string {
  return text.replace(/\r\n|[\p{Cc}\p{Bidi_Control}]/gu, (found) => {
    if (found === '\r\n' || found === '\n' || found === '\t') return found;
    const code = found.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

const REASONS: Record<string, string> = {
  count: 'it reached its count',
  bytes: 'the next item would have made it too large',
  window: 'its window ended',
  idle: 'no item came for a while',
  schedule: 'its scheduled time came',
  message: 'its message was split to the end',
  until: 'its last item came',
  expect: 'all the expected items came',
  flush: 'it was flushed',
};

/** Why a batch closed: the rule's name, and what that means. */
export function closingReason(reason: string): string {
  return REASONS[reason] ? `${reason}: ${REASONS[reason]}` : reason;
}
