import { stringify } from 'yaml';
import { isFields } from '#core';
import { valueAt, type SettingPath } from '#settings';
import { kindOfSetting } from '../rows/setting-kind';
import type { WrittenFile } from './written-file';

const HIDDEN = '(hidden)';
const SECRET = /\.(password|passphrase|token|bearer|secret|clientSecret|headers\..*|oauth2\.params\..*)$/;

function shownScalar(written: WrittenFile, path: SettingPath, value: unknown): unknown {
  const filled = written.filled(path);
  const shown = filled?.hasVariables ? filled.shown : value;
  const kind = kindOfSetting(path.slice(2));
  if (kind === 'URL')
    return String(shown)
      .replace(/(?<=\/\/)[^/]*@/, `${HIDDEN}@`)
      .replace(/\?.*/s, `?${HIDDEN}`);
  const isVariable = filled?.hasVariables && /^\$\{\w+\}$/.test(filled.shown);
  return kind !== 'expression' && SECRET.test(path.join('.')) && !isVariable ? HIDDEN : shown;
}

function shown(written: WrittenFile, path: SettingPath): unknown {
  const value = valueAt(written.data, path);
  if (Array.isArray(value)) return value.map((_, index) => shown(written, [...path, index]));
  if (!isFields(value)) return shownScalar(written, path, value);
  const keys = Object.keys(value).filter((key) => path.length > 2 || key !== 'each');
  return Object.fromEntries(keys.map((key) => [key, shown(written, [...path, key])]));
}

/** These routes as YAML, with anchors and cells filled in. Variables stay names, and secrets that are written out are hidden. */
export function printRoutes(written: WrittenFile, names: string[]): string {
  const routes = Object.fromEntries(names.map((name) => [name, shown(written, ['routes', name])]));
  return stringify({ routes }, { lineWidth: 0 });
}
