import type { Destination, Route } from '#config';
import { targetTraits } from '#connectors';
import { compileExpression } from '#expressions';
import { createWriter } from '#formats';
import { writerContext } from './destination-steps';

/** With more than these, parsing the whole item is as quick. */
const MOST_FIELDS = 4;

function expressionsOf({ when, key, batch, target }: Destination): (string | undefined)[] {
  const params = targetTraits(target).params?.expressions;
  return [
    when,
    key,
    batch?.until,
    batch?.expect,
    ...Object.values(batch?.totals ?? {}),
    ...Object.values(params ?? {}),
  ];
}

/** For a route that passes its items on as the JSON that they came as: the few fields that its expressions read. */
export function neededFields(route: Route): string[] | undefined {
  const { name, read, group, split, schema, drop, dedupe, index = {}, to } = route;
  const passesOn = (one: Destination) =>
    one.map === undefined && createWriter(one.write, writerContext(name, one)).rendersJson;
  if (read.types || (group ?? split) !== undefined || schema !== undefined || !to.every(passesOn)) return undefined;
  const sources = [drop, dedupe?.key, ...Object.values(index), ...to.flatMap(expressionsOf)];
  const fields = sources.map((source) => (source === undefined ? [] : compileExpression(source).fields));
  const names = [...new Set(fields.flatMap((own) => own ?? []))];
  return fields.includes(undefined) || names.length > MOST_FIELDS ? undefined : names;
}
