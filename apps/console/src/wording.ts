const whole = new Intl.NumberFormat('en');
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function count(value: number): string {
  return whole.format(value);
}

/** For a figure with little room. */
export function roughly(value: number): string {
  return brief.format(Math.round(value * 100) / 100);
}

export function noun(value: number, one: string, many = `${one}s`): string {
  return value === 1 ? one : many;
}

export function counted(value: number, one: string, many?: string): string {
  return `${count(value)} ${noun(value, one, many)}`;
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const value = bytes / 1024 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** The size of a batch's content, which `compress` may pack for its receiver. */
export function sizeSent(bytes: number, compress: string | undefined): string {
  return compress ? `${size(bytes)} before ${compress}` : size(bytes);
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

function escaped(character: string): string {
  const hex = character.charCodeAt(0).toString(16);
  return hex.length > 2 ? `\\u${hex.padStart(4, '0')}` : `\\x${hex.padStart(2, '0')}`;
}

/** Gives a visible form to characters that would hide, or would turn the text around them. Tabs and line ends stay. */
export function visible(text: string): string {
  return text.replace(/(?!\r\n|[\n\t])[\p{Cc}\p{Bidi_Control}]/gu, escaped);
}

/** For fixed-width records, in which every character must keep to one column. */
export function visibleInColumns(text: string): string {
  return text.replace(/(?!\r?\n)[\p{Cc}\p{Cf}]/gu, '·');
}

/** Lays JSON out on lines. It changes only white space, as parsing would round long numbers. Other text stays as it is. */
export function indented(json: string): string {
  try {
    JSON.parse(json);
  } catch {
    return json;
  }
  let depth = 0;
  const line = () => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:\s]/g, (token) => {
    if (token.length > 1) return token;
    if ('{['.includes(token)) depth++;
    if ('}]'.includes(token)) depth--;
    if ('{[,'.includes(token)) return token + line();
    if ('}]'.includes(token)) return line() + token;
    return token === ':' ? ': ' : '';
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
