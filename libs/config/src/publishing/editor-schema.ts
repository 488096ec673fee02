import { checkSetting, expressionSetting, recordExpressionSetting } from '#expressions';
import { size } from '#settings';
import { writtenShape, type Shape } from '../json-schema';
import { DEFAULT_FORMATS } from '../schema/route';

const VARIABLE = { $ref: '#/definitions/variable' };
const EXPRESSIONS = [expressionSetting, recordExpressionSetting, checkSetting];

function makeFormatsOptional(shape: Shape): void {
  for (const [side, name] of Object.entries(DEFAULT_FORMATS)) {
    const options = shape.properties?.[side]?.oneOf;
    if (!options) continue;
    shape.required = shape.required?.filter((key) => key !== side);
    for (const option of options.filter(({ properties }) => properties?.format?.const === name)) {
      option.required = option.required?.filter((key) => key !== 'format');
    }
  }
}

/** The shape of a file as users write it: expressions are marked, and `read` and `write` have their defaults. */
export function documentedShape(): Shape {
  const shape = writtenShape(({ zodSchema, jsonSchema }) => {
    // A described copy shares its definition with the original.
    if (EXPRESSIONS.some(({ def }) => zodSchema._zod.def === def)) jsonSchema.title = 'expression';
    if (zodSchema._zod.def === size.def) jsonSchema.title = 'size';
  });
  return mapShapes(JSON.parse(JSON.stringify(shape)) as Shape, (inner) => (makeFormatsOptional(inner), inner));
}

/** Replaces each shape, innermost first. */
function mapShapes(shape: Shape, change: (shape: Shape) => Shape): Shape {
  const each = (shapes: Record<string, Shape>) =>
    Object.fromEntries(Object.entries(shapes).map(([key, inner]) => [key, mapShapes(inner, change)]));
  const { properties, definitions, additionalProperties, items, anyOf, oneOf } = shape;
  return change({
    ...shape,
    ...(properties && { properties: each(properties) }),
    ...(definitions && { definitions: each(definitions) }),
    ...(typeof additionalProperties === 'object' && { additionalProperties: mapShapes(additionalProperties, change) }),
    ...(items && { items: mapShapes(items, change) }),
    ...(anyOf && { anyOf: anyOf.map((inner) => mapShapes(inner, change)) }),
    ...(oneOf && { oneOf: oneOf.map((inner) => mapShapes(inner, change)) }),
  });
}

/** The destination of a route's acknowledgements takes its format from `read`, so its `write` may have an `envelope` alone. */
function allowAcknowledgements(shape: Shape): Shape {
  const write = shape.properties?.write;
  const x12 = write?.oneOf?.find(({ properties }) => properties?.format?.const === 'x12');
  if (!write?.oneOf || !x12?.properties) return shape;
  const { newline, compress, pgp, envelope } = x12.properties;
  const startAt = write.oneOf.flatMap(({ properties }) => properties?.envelope?.properties?.startAt ?? []);
  const onlyStart = { ...envelope, properties: { startAt: { description: startAt[0]?.description, anyOf: startAt } } };
  const properties = { newline, compress, pgp, envelope: onlyStart } as Record<string, Shape>;
  const option = { type: 'object', properties, required: ['envelope'], additionalProperties: false };
  return { ...shape, properties: { ...shape.properties, write: { ...write, oneOf: [...write.oneOf, option] } } };
}

/** An editor sees a value before its variables are filled in, and before `1234` is taken as text. */
function allowOtherReadings(shape: Shape): Shape {
  if (shape.propertyNames) return { ...shape, propertyNames: { anyOf: [shape.propertyNames, VARIABLE] } };
  const { title, description, default: preset, ...rule } = shape;
  if ('const' in rule || typeof rule.type !== 'string' || ['object', 'array', 'null'].includes(rule.type)) return shape;
  if (rule.type === 'string' && Object.keys(rule).every((key) => ['type', 'minLength', 'maxLength'].includes(key))) {
    return { ...shape, type: ['string', 'number', 'boolean'] };
  }
  const numbers = rule.enum?.filter((one) => typeof one === 'string' && /^\d+$/.test(one)).map(Number) ?? [];
  return {
    title,
    description,
    default: preset,
    anyOf: [rule, ...(numbers.length > 0 ? [{ enum: numbers }] : []), VARIABLE],
  };
}

/** States the entries of each list once, however many places take that list. */
function withSharedEntries(shape: Shape): Shape {
  const names = new Map<string, string>();
  const definitions: Record<string, Shape> = {};
  const shared = mapShapes(shape, (inner) => {
    if (!inner.items?.properties) return inner;
    const text = JSON.stringify(inner.items);
    const name = names.get(text) ?? `entry${names.size + 1}`;
    names.set(text, name);
    definitions[name] = inner.items;
    return { ...inner, items: { $ref: `#/definitions/${name}` } };
  });
  return { ...shared, definitions: { ...shared.definitions, ...definitions } };
}

/** The text of `millrace.schema.json`. */
export function editorSchema(): string {
  const written = mapShapes(documentedShape(), allowAcknowledgements);
  const { definitions, ...shape } = withSharedEntries(mapShapes(written, allowOtherReadings));
  // The routes may be in another file.
  const open = { required: undefined, patternProperties: { '^x-': { description: 'A place for anchors.' } } };
  const variable = { type: 'string', pattern: '\\$\\{' };
  return JSON.stringify(
    { title: 'Millrace configuration', ...shape, ...open, definitions: { ...definitions, variable } },
    null,
    2,
  );
}
