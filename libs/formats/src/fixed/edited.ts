// Numbers as COBOL prints them, with pictures such as `$$,$$9.99CR`.
import { fromDigits } from '#core';
import type { Charset } from './layout';
import type { Units } from './numbers';
import type { Storage } from './settings';

/** One byte of an edited number, or the assumed point V. */
interface Position {
  symbol: string;
  /** `float` is the first of a run of `$`, `+` or `-`, which never holds a digit. `fixed` is such a symbol alone. */
  role: 'digit' | 'point' | 'insertion' | 'float' | 'fixed';
}

/** `picture` has its repetitions written out. */
export function positionsOf(picture: string, decimalComma = false): Position[] {
  return [...picture].map((symbol, index): Position => {
    if (symbol === 'V' || symbol === (decimalComma ? ',' : '.')) return { symbol, role: 'point' };
    if ('9Z*'.includes(symbol)) return { symbol, role: 'digit' };
    if ('$+-'.includes(symbol)) {
      if (picture.indexOf(symbol) < index) return { symbol, role: 'digit' };
      return { symbol, role: picture.lastIndexOf(symbol) > index ? 'float' : 'fixed' };
    }
    if (index >= picture.length - 2 && /(CR|DB)$/.test(picture)) return { symbol, role: 'fixed' };
    return { symbol: symbol === 'B' ? ' ' : symbol, role: 'insertion' };
  });
}

/** What a sign, a currency sign or a letter of CR and DB shows. */
function shown(symbol: string, negative: boolean): string {
  if (symbol === '+') return negative ? '-' : '+';
  return negative || symbol === '$' ? symbol : ' ';
}

export function edited(field: Storage, { encoding }: Charset): Units {
  const { picture = '', digits = 0, scale = 0, blankWhenZero, decimalComma } = field;
  const positions = positionsOf(picture, decimalComma);
  const stored = positions.filter(({ symbol }) => symbol !== 'V');
  const floating = positions.find(({ role }) => role === 'float')?.symbol;
  const fill = picture.includes('*') ? '*' : ' ';
  /** The text of zero, where it has no digit. */
  const zero =
    blankWhenZero || !picture.includes('9')
      ? stored.map(({ symbol, role }) => (role === 'point' && fill === '*' ? symbol : fill)).join('')
      : undefined;
  const beforeDigits = [' ', fill, ...(floating ? [shown(floating, false), shown(floating, true)] : [])];

  function edit(negative: boolean, places: Uint8Array): string {
    const text: string[] = [];
    let place = digits;
    let state: 'before' | 'suppressing' | 'significant' = 'before';
    for (const { symbol, role } of positions) {
      const digit = role === 'digit' ? (places[--place] as number) : 0;
      if (state !== 'significant' && (digit > 0 || symbol === '9' || role === 'point')) {
        if (floating) text[text.length - 1] = shown(floating, negative);
        state = 'significant';
      } else if (state === 'before' && (role === 'digit' || role === 'float')) state = 'suppressing';
      if (role === 'fixed') text.push(shown(symbol, negative));
      else if (state === 'suppressing') text.push(fill);
      else if (symbol !== 'V') text.push(role === 'digit' ? String(digit) : symbol);
    }
    return text.join('');
  }

  return {
    write(negative, places, bytes, at) {
      const isZero = places.every((digit) => digit === 0);
      bytes.set(encoding.encode((isZero && zero) || edit(negative, places)), at);
    },
    read(bytes, at) {
      const text = encoding.decode(bytes, at, at + stored.length);
      if (text?.length !== stored.length) return undefined;
      if (text === zero) return '0';
      let found = '';
      for (const [index, { symbol, role }] of stored.entries()) {
        const character = text.charAt(index);
        if (role === 'digit' && character >= '0' && character <= '9') found += character;
        else if (role === 'fixed') {
          if (![' ', shown(symbol, false), shown(symbol, true)].includes(character)) return undefined;
        } else if (role === 'point' || (role === 'insertion' && character === symbol)) {
          if (character !== symbol) return undefined;
        } else if (found !== '' || !beforeDigits.includes(character)) return undefined;
      }
      return found.length >= Math.max(scale, 1) ? fromDigits(/-|CR$|DB$/.test(text), found, scale) : undefined;
    },
  };
}
