import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { UsageError } from '#core';
import type { Config } from './config';
import { resolveConfig } from './resolve';
import { configFile } from './schema/file';

export function parseConfig(text: string, file: string, env: NodeJS.ProcessEnv = process.env): Config {
  const fill = (_key: unknown, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback = '') => env[name] || String(fallback))
      : value;
  const result = configFile.safeParse(parse(text, fill));
  if (!result.success) throw new UsageError(`${file}: ${z.prettifyError(result.error)}`);
  return resolveConfig(result.data, resolve(file));
}

export function loadConfig(file: string, env: NodeJS.ProcessEnv = process.env): Config {
  return parseConfig(readFileSync(file, 'utf8'), file, env);
}
