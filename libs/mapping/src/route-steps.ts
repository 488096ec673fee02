import { createHash } from 'node:crypto';
import type { Route } from '#config';
import { stringifyJson, textOfScalar, type Eventually, type Value } from '#core';
import { compileExpression } from '#expressions';
import { fitsBytes, MAX_KEY_BYTES } from './key-text';
import type { Prepared } from './mapper';
import { loadSchema } from './schema';
import { expressionStep, type Draft, type Step } from './steps';

export interface Preparation extends Draft {
  readonly prepared: Prepared;
}

const MAX_INDEX_VALUES = 10_000;

/** The steps before any destination's. They end without a fault if the item is dropped. */
export async function routeSteps(route: Route): Promise<Step<Preparation>[]> {
  const { schema, drop, dedupe } = route;
  const steps = indexSteps(route);
  if (schema !== undefined) steps.push(expressionStep('schema', 'schema', await loadSchema(schema), () => true));
  if (drop !== undefined) {
    steps.push(expressionStep('route', 'drop', compileExpression(drop).test, (_, matches) => !matches));
  }
  if (dedupe) {
    steps.push(
      expressionStep('route', 'dedupe.key', compileExpression(dedupe.key).value, ({ prepared }, value) => {
        const key = dedupeKey(value);
        if (key !== '') prepared.dedupe = key;
      }),
    );
  }
  return steps;
}

/** Empty for a value that identifies nothing, since such items would all be taken for one. */
function dedupeKey(value: Value): string {
  const text = textOfScalar(value) ?? (Object.keys(value as object).length === 0 ? '' : stringifyJson(value));
  if (fitsBytes(text, MAX_KEY_BYTES) && text.isWellFormed()) return text;
  return `sha256:${createHash('sha256').update(text, 'utf16le').digest('base64url')}`;
}

export function indexSteps({ index = {} }: Route): Step<Preparation>[] {
  return Object.entries(index).map(([name, source]) => indexStep(name, source));
}

/** An index only helps to find an item, so it never stops one. */
function indexStep(name: string, source: string): Step<Preparation> {
  const { list } = compileExpression(source);
  return {
    stage: 'route',
    setting: `index.${name}`,
    find({ item, bindings }): Eventually<Value[]> {
      try {
        const values = list(item.fields ?? item.value, bindings);
        return values instanceof Promise ? values.catch(() => []) : values;
      } catch {
        return [];
      }
    },
    take({ prepared }, values: Value[]) {
      const texts = values.map(textOfScalar);
      for (const text of texts.length > 1 ? [...new Set(texts)].slice(0, MAX_INDEX_VALUES) : texts) {
        if (text && fitsBytes(text, MAX_KEY_BYTES) && text.isWellFormed()) (prepared.index ??= []).push([name, text]);
      }
    },
  };
}
