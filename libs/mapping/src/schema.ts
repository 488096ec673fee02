import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import type { Ajv, ErrorObject, Options, SchemaObject } from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import { errorText, isFields, ItemError, parseJson, UsageError, type Value } from '#core';
import { BoundedRegExp } from '#expressions';
import { exactKeywords, standIn } from './schema-keywords';

const MAX_PROBLEMS = 3;

/** Gives a check that fails with an `ItemError` that names the field. It never changes the value. */
export async function loadSchema(path: string): Promise<(value: Value) => void> {
  let current: Value = null;
  try {
    const file = pathToFileURL(path);
    const { schema, draft } = await readSchema(file);
    const id = new URL((schema.$id ??= file.href), file);
    const ajv = createAjv(draft, async (uri) => (await readSchema(besideSchema(uri, id, file))).schema);
    for (const definition of exactKeywords(() => current)) ajv.removeKeyword(definition.keyword).addKeyword(definition);
    const validate = await ajv.compileAsync(schema);
    return (value) => {
      current = value;
      if (!validate(standIn(value))) throw new ItemError(describe(validate.errors ?? []));
    };
  } catch (error) {
    throw new UsageError(`the schema ${path} cannot be loaded: ${errorText(error)}`);
  }
}

async function readSchema(file: URL): Promise<{ schema: SchemaObject; draft: string }> {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
  const parsed = parseJson(text);
  if (!isFields(parsed)) throw new UsageError('it is not a JSON object');
  const schema = standIn(parsed) as SchemaObject;
  // 2019-09 has the keywords of both other drafts, but for the form of a tuple.
  const draft = schema.$schema ?? (text.includes('"prefixItems"') ? '2020-12' : '2019-09');
  delete schema.$schema;
  delete schema.$async;
  return { schema, draft };
}

/** A reference that is relative to the schema's `$id` is a file in the same place relative to the schema's own. */
function besideSchema(uri: string, id: URL, file: URL): URL {
  if (uri.startsWith('file:') || !URL.canParse(uri)) return new URL(uri, file);
  const base = id.href.slice(0, id.href.lastIndexOf('/') + 1);
  if (base !== '' && uri.startsWith(base)) return new URL(uri.slice(base.length), file);
  throw new UsageError(
    `it refers to ${uri}, and schemas are never fetched. Save that one beside it and refer to the file`,
  );
}

function ajvFor(draft: string): { default: typeof Ajv } {
  if (draft.includes('2020-12')) return require('ajv/dist/2020') as never;
  if (draft.includes('2019-09')) return require('ajv/dist/2019') as never;
  if (/draft-0[67]/.test(draft)) return require('ajv') as never;
  throw new UsageError(`$schema is ${draft}. Use draft-07, 2019-09 or 2020-12`);
}

function createAjv(draft: string, loadSchema: Options['loadSchema']): Ajv {
  const regExp = Object.assign((pattern: string, flags: string) => new BoundedRegExp(compilePattern(pattern, flags)), {
    code: 'BoundedRegExp',
  });
  const ajv = new (ajvFor(draft).default)({
    strict: false,
    logger: false,
    ownProperties: true,
    loadSchema,
    code: { regExp },
  });
  return (require('ajv-formats') as FormatsPlugin)(ajv);
}

/** Many patterns have escapes such as `\-` that Unicode mode refuses. */
function compilePattern(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function describe(errors: ErrorObject[]): string {
  const problems = errors.map(({ instancePath, params, message }) => {
    const names = instancePath
      .split('/')
      .slice(1)
      .map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
    const { missingProperty, additionalProperty, unevaluatedProperty } = params as Partial<Record<string, string>>;
    const named = missingProperty ?? additionalProperty ?? unevaluatedProperty;
    const field = [...names, ...(named === undefined ? [] : [named])]
      .join('.')
      .replace(/(?:^|\.)(\d+)(?=\.|$)/g, '[$1]');
    const problem = named === undefined ? message : missingProperty === undefined ? 'is not allowed' : 'is required';
    return `${field.slice(0, 200) || 'the item'} ${problem}`;
  });
  return [...new Set(problems)].slice(0, MAX_PROBLEMS).join('; ');
}
