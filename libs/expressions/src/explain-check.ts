import { isNumber, stringifyJson } from '#core';
import { compileCheck } from './compile-expression';
import type { Bindings } from './expression';
import { parse } from './interpret';
import type { Found } from './operators';
import { calleeOf } from './tree';

const COMPARISONS = new Set(['=', '!=', '<', '<=', '>', '>=']);
const MAX_SHOWN_CHARACTERS = 200;

function shown(found: Found): string {
  const text = found === undefined ? 'nothing' : stringifyJson(found);
  return text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}...` : text;
}

/** Why a check is not true: the two sides of its comparison, or else the variables that it reads. */
export async function explainCheck(source: string, bindings: Bindings): Promise<string> {
  const find = async (part: string) => compileCheck(part).find(null, bindings);
  const { tree } = parse(source, { isCheck: true });
  const operator = tree.type === 'binary' ? (tree.value as string) : (calleeOf(tree)?.trim() ?? '');
  const end = tree.position ?? 0;
  const [left, right] = [source.slice(0, end - operator.length), source.slice(end)];

  if (operator === 'and') return explainCheck((await compileCheck(left).test(null, bindings)) ? right : left, bindings);
  if (COMPARISONS.has(operator)) {
    const sides = [await find(left), await find(right)];
    const isMixed = sides.some(isNumber) && sides.some((side) => typeof side === 'string');
    return `it compares ${sides.map(shown).join(' with ')}${isMixed ? '; $number() makes a number of text' : ''}`;
  }
  const paths = compileCheck(source).variables.map(({ name, member }) => `$${name}${member ? `.\`${member}\`` : ''}`);
  const values = [...new Set(paths)].map(async (path) => `${path.replaceAll('`', '')} is ${shown(await find(path))}`);
  return [`it gives ${shown(await find(source))}`, ...(await Promise.all(values))].join(', ');
}
