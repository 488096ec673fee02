import { z } from 'zod';
import { valueAt, type SettingPath } from '#settings';
import { configFile } from './schema/file';

/** The parts of JSON Schema that the settings use. */
export interface Shape {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  propertyNames?: Shape;
  items?: Shape;
  anyOf?: Shape[];
  oneOf?: Shape[];
  $ref?: string;
  definitions?: Record<string, Shape>;
}

/** What a file may hold, as it is written. Built on demand: a valid configuration loads without it. */
export function writtenShape(override?: z.core.ToJSONSchemaParams['override']): Shape {
  return z.toJSONSchema(configFile, { io: 'input', target: 'draft-7', unrepresentable: 'any', override }) as Shape;
}

/** The plain shapes that `shape` allows, with unions and references followed. */
export function alternatives(shape: Shape, root: Shape): Shape[] {
  if (shape.$ref) return alternatives(valueAt(root, shape.$ref.split('/').slice(1)) as Shape, root);
  return (shape.anyOf ?? shape.oneOf)?.flatMap((option) => alternatives(option, root)) ?? [shape];
}

/** The shapes that a value at `path` may have. A `format` or `type` in the data narrows them to its own. */
export function shapesAt(root: Shape, data: unknown, path: SettingPath): Shape[] {
  let shapes = [root];
  for (const step of path) {
    data = valueAt(data, [step]);
    const options = shapes.flatMap(({ items, properties, additionalProperties }) => {
      const child = items ?? properties?.[String(step)] ?? additionalProperties;
      return typeof child === 'object' ? alternatives(child, root) : [];
    });
    const chosen = options.filter(({ properties = {} }) =>
      Object.entries(properties).some(([key, shape]) => 'const' in shape && shape.const === valueAt(data, [key])),
    );
    shapes = chosen.length > 0 ? chosen : options;
  }
  return shapes;
}

/** The settings that may stand at `path`. */
export function settingsAt(root: Shape, data: unknown, path: SettingPath): Record<string, Shape> {
  return Object.fromEntries(shapesAt(root, data, path).flatMap(({ properties = {} }) => Object.entries(properties)));
}
