// Reads text by one of JSONata's date pictures. JSONata's own reader gives only a total, in which 31 February has
// already become 3 March.
import { fullYear, ItemError, monthNamed } from '#core';
import { standardFunction, type Definition } from '../definitions';
import { BoundedRegExp } from '../regex';
import { millisOfFraction, offsetMinutes, type Parts } from './timestamp';

/** As in `[D01o,2-2]`: the component is `D`, the presentation `01`, and it is an ordinal two characters wide. */
interface Marker {
  component: string;
  presentation: string;
  ordinal: boolean;
  minWidth: number | undefined;
  maxWidth: number | undefined;
}

interface Field {
  pattern: string;
  /** NaN if the text is not of this form after all. */
  read: (text: string) => number;
}

/** Gives undefined for text of another form. What the picture leaves out before its first part comes from `now`. */
export type PictureReader = (text: string, now: () => Date) => Parts | undefined;

const MAX_TEXT_LENGTH = 500;
const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');
/** The digits of each numbered component, where the picture does not say. */
const DIGITS: Partial<Record<string, number>> = {
  ...{ Y: 4, M: 2, D: 2, d: 3, F: 1, H: 2, h: 2, m: 2, s: 2, f: 3 },
  ...{ X: 4, x: 2, W: 2, w: 1 },
};
const DEFAULT_PRESENTATION: Partial<Record<string, string>> = { F: 'n', P: 'n', m: '01', s: '01' };
const NUMBER_WORD = '(?:one|tw|th[iro]|f[io]|s(?:ix|ec|ev)|eig|nin|ten|ele|hun|and|zer)[a-z]*';

const { implementation: parseInteger } = standardFunction('parseInteger') as Definition;

function markerOf(written: string): Marker {
  const [, component = '', modifiers = '', min, max] =
    /^(.?)(.*?)(?:,(\d+|\*)(?:-(\d+|\*))?)?$/.exec(written.replace(/\s/g, '')) ?? [];
  const presentation = modifiers.replace(/(?<=.)[atco]$/, '') || (DEFAULT_PRESENTATION[component] ?? '1');
  const [minWidth, maxWidth] = [min, max].map((width) => Number(width) || undefined);
  return { component, presentation, ordinal: /.o$/.test(modifiers), minWidth, maxWidth };
}

function isDigits(part: string | Marker | undefined): part is Marker {
  return typeof part === 'object' && part.component in DIGITS && /\d/.test(part.presentation);
}

/** How many digits the picture asks for, if that is more than one. */
function statedDigits({ component, presentation, minWidth = 0, maxWidth }: Marker): number | undefined {
  const digits = (component === 'Y' && maxWidth) || Math.max(presentation.replace(/\D/g, '').length, minWidth);
  return digits > 1 ? digits : undefined;
}

/** The numbers that touch one another around `parts[at]`, as in 20270131. */
function packedWith(parts: (string | Marker)[], at: number): Marker[] {
  const touches = (left: number) => isDigits(parts[left]) && !parts[left].ordinal && isDigits(parts[left + 1]);
  let [first, last] = [at, at];
  while (touches(first - 1)) first--;
  while (touches(last)) last++;
  return parts.slice(first, last + 1) as Marker[];
}

/** A number may lack its leading zero only where it is clear where it ends. */
function digitsPattern(marker: Marker, packed: Marker[]): string {
  const stated = statedDigits(marker);
  const usual = DIGITS[marker.component] as number;
  const exactly = `\\d{${stated ?? usual}}`;
  const alone = packed.length === 1;
  if (marker.component === 'Y') return alone && (stated ?? 2) === 2 ? '\\d\\d(?:\\d\\d)?' : exactly;
  if (marker.component === 'f' && packed.at(-1) === marker) return '\\d+';
  const unstated = packed.filter((other) => other.component !== 'Y' && !statedDigits(other));
  const mayVary = alone || (unstated.length === 1 && unstated[0] === marker);
  return mayVary ? `\\d${'\\d?'.repeat(Math.max(stated ?? 0, usual) - 1)}` : exactly;
}

function fieldOf(marker: Marker, packed: Marker[]): Field {
  const { component, presentation, ordinal, maxWidth = 9 } = marker;
  if (isDigits(marker)) {
    const pattern = digitsPattern(marker, packed) + (ordinal ? '(?:st|nd|rd|th)' : '');
    if (component === 'f') return { pattern, read: millisOfFraction };
    return { pattern, read: component === 'Y' && !ordinal ? fullYear : (text) => parseInt(text) };
  }
  if (component === 'P') return { pattern: '[ap]m', read: (text) => (/^p/i.test(text) ? 1 : 0) };
  if (/[Zz]/.test(component)) {
    const separators = escaped(`:${presentation.replace(/\d/g, '')}`);
    return {
      pattern: `Z|${component === 'z' ? 'GMT' : ''}[+-]\\d\\d?(?:[${separators}]?\\d\\d)?`,
      read: offsetMinutes,
    };
  }
  if (/^n/i.test(presentation) && /[MxF]/.test(component)) {
    const weekday = (text: string) => WEEKDAYS.findIndex((name) => name.startsWith(text.toLowerCase())) + 1;
    const named = component === 'F' ? weekday : monthNamed;
    return { pattern: `[a-z]{${Math.min(maxWidth, 3)},${maxWidth}}`, read: (text) => named(text) || NaN };
  }
  if (!(component in DIGITS && /^(?:[AaIiWw]|Ww)$/.test(presentation))) {
    throw new ItemError(`a date cannot be read by [${component}${presentation}]`);
  }
  const words = `${NUMBER_WORD}(?:[, -]+${NUMBER_WORD})*`;
  return {
    pattern: /w/i.test(presentation) ? words : /i/i.test(presentation) ? '[mdclxvi]+' : '[a-z]+',
    read: (text) => parseInteger.call(undefined as never, text.toLowerCase(), presentation[0]?.toLowerCase()) as number,
  };
}

const escaped = (literal: string) => literal.replace(/[^\w]/g, '\\$&');

/** The parts of the date that come before the picture's first. Fails if one is missing further on. */
function leadingParts(components: string): string {
  const has = (component: string) => components.includes(component);
  if (has('h') && !has('H') && !has('P')) throw new ItemError('[h] needs [P] for am and pm. [H] counts 24 hours');
  if (/[XxWw]/.test(components) && !(has('Y') && /[Dd]/.test(components))) {
    throw new ItemError('a date cannot be read from its week');
  }
  const order = `${has('d') && !has('D') ? 'Yd' : 'YMD'}${has('h') ? 'h' : 'H'}msf`;
  const given = [...order].filter(has).join('');
  if (given === '' || !order.includes(given)) {
    throw new ItemError('the picture leaves out a part of the date or time. [M] is the month, and [m] the minute');
  }
  return order.slice(0, order.indexOf(given));
}

export function pictureReader(picture: string): PictureReader {
  const parts = (picture.match(/\[\[|\]\]|\[[^\]]*\]|[^]/g) ?? []).map((token) => {
    if (token === '[') throw new ItemError('the picture has a [ without its ]');
    return /^\[(?!\[)/.test(token) ? markerOf(token.slice(1, -1)) : token.charAt(0);
  });
  const fields: (Field & Marker)[] = [];
  const pattern = parts.map((part, at) => {
    if (typeof part === 'string') return escaped(part);
    const field = { ...part, ...fieldOf(part, packedWith(parts, at)) };
    fields.push(field);
    return `(${field.pattern})`;
  });
  const leading = leadingParts(fields.map(({ component }) => component).join(''));
  const form = new BoundedRegExp(new RegExp(`^${pattern.join('')}$`, 'i'));

  return (text, now) => {
    form.lastIndex = 0;
    const match = text.length <= MAX_TEXT_LENGTH && form.exec(text);
    if (!match) return undefined;
    const found: Record<string, number> = leading === '' ? {} : partsOfNow(now(), leading);
    for (const [at, { component, read }] of fields.entries()) {
      const value = read(match[at + 1] as string);
      if (/[Zz]/.test(component)) found['Z'] = value;
      else if (Number.isNaN(value)) return undefined;
      else found[component] = value;
    }
    return found;
  };
}

function partsOfNow(now: Date, wanted: string): Record<string, number> {
  const date = { Y: now.getUTCFullYear(), M: now.getUTCMonth() + 1, D: now.getUTCDate() };
  const time = { H: now.getUTCHours(), m: now.getUTCMinutes(), s: now.getUTCSeconds() };
  return Object.fromEntries(Object.entries({ ...date, ...time }).filter(([component]) => wanted.includes(component)));
}
