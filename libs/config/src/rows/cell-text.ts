// A cell is a value. It is escaped for the setting that it goes into, or refused if it would change what that means.
import { escapeText, quotingBetween } from '#expressions';
import type { SettingKind } from './setting-kind';

/** Its message follows the words "the cell", and never quotes the cell, which may be a secret. */
export class UnfitCell extends Error {}

/** The setting's text on both sides of a cell. */
export interface Around {
  before: string;
  after: string;
}

function refuse(why: string): never {
  throw new UnfitCell(why);
}

function inExpression(cell: string, { before, after }: Around): string {
  const quoting = quotingBetween(before, after);
  if (quoting === 'text') return escapeText(cell);
  if (quoting === 'name') return cell.includes('`') ? refuse('has a backtick, which a field name cannot have') : cell;
  if (quoting === 'invalid') return '0';
  if (/^(true|false|(0|[1-9]\d*)(\.\d+)?)$/.test(cell)) return cell;
  if (/^-(0|[1-9]\d*)(\.\d+)?$/.test(cell)) return `(${cell})`;
  return refuse('is no number. Put double quotes around the reference if it is text, or backticks if it names a field');
}

function inPath(cell: string, { before, after }: Around): string {
  const parts = cell.split(/[/\\]/);
  if (parts.includes('..') || (cell === '.' && before + after !== ''))
    refuse('has . or .. as a folder, and would lead elsewhere');
  if (parts.length > 1 && before !== '') refuse('has a slash, which only a cell at the start of a path may have');
  const isWholePart = /(^|\/)$/.test(before) && /^(\/|$)/.test(after) && before + after !== '';
  return cell === '' && isWholePart ? refuse('is empty, so a part of the path would be missing') : cell;
}

function inUrl(cell: string, around: Around): string {
  const { before } = around;
  if (before === '') return cell;
  if (!/\/\/.*[/?#]/.test(before))
    return /^[\p{L}\p{N}_.:-]*$/u.test(cell) ? cell : refuse("has a character that a host's name cannot have");
  const encoded = encodeURIComponent(cell.toWellFormed());
  return /[?#]/.test(before) ? encoded : inPath(encoded, around);
}

const FITTINGS: Record<SettingKind, (cell: string, around: Around) => string> = {
  expression: inExpression,
  URL: inUrl,
  path: inPath,
  'file name': (cell, around) =>
    /[{}]/.test(cell) && around.before + around.after !== '' ? refuse('has a brace') : inPath(cell, around),
  glob: (cell, around) =>
    around.before + around.after === '' ? cell : inPath(cell, around).replace(/[*?()[\]{}!+@|,^$"]/g, '\\$&'),
  text: (cell) => cell,
};

/** Throws an `UnfitCell`. */
export function cellText(cell: string, kind: SettingKind, around: Around): string {
  return FITTINGS[kind](cell, around);
}
