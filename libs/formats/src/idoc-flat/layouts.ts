import { z } from 'zod';
import { BARE_LAYOUT, DATA_LENGTH, SEGMENT_NAME, type FieldWidths } from './records';

const layout = z
  .array(
    z.strictObject({
      name: z.string().min(1).optional().describe("The field's name. A field without one is skipped."),
      width: z.int().min(1).describe('Its length in characters.'),
    }),
  )
  .refine(
    (fields) => fields.reduce((sum, { width }) => sum + width, 0) <= DATA_LENGTH,
    `a segment has at most ${DATA_LENGTH} characters`,
  )
  .refine((fields) => {
    const names = fields.flatMap(({ name }) => name ?? []);
    return new Set(names).size === names.length;
  }, 'two fields have the same name');

export const layoutsSetting = z
  .record(z.string().regex(SEGMENT_NAME, 'must be the name of a segment, such as E1EDK01'), layout)
  .optional()
  .describe('The fields of each segment, by its type (E1EDK01) or its definition (E2EDK01005).');

export interface Segment {
  /** Its key in an item, which is its name in XML. */
  type: string;
  /** Its name in a flat file that is written. */
  name: string;
  fields: FieldWidths;
}

const DEFINITION = /^((?:\/\w+\/)?[EYZ])2(\w{4,}?)(?:\d{3})?$/;
const TYPE = /^(?:\/\w+\/)?[EYZ]1/;

/** A flat file names a segment by its definition: the type with a 2 for its 1, and mostly a version of three digits. */
function typeOf(name: string): string {
  const [, prefix, rest] = DEFINITION.exec(name) ?? [];
  return (prefix ? `${prefix}1${rest}` : name).replaceAll('/', '_-');
}

/** Finds a segment by its name in a file or its key in an item. */
export function segmentFinder(layouts: Record<string, FieldWidths> = {}): (name: string) => Segment {
  const known = new Map<string, Segment>();
  const segments = Object.entries(layouts).map(([name, fields]) => ({ type: typeOf(name), name, fields }));
  for (const segment of segments) known.set(segment.type, segment);
  for (const segment of segments) known.set(segment.name, segment);
  return (name) => {
    const exact = known.get(name);
    if (exact) return exact;
    const type = typeOf(name);
    // The definition of a type with a free name, such as ZE1HEAD, only adds the version.
    const unversioned = TYPE.test(name) || DEFINITION.test(name) ? type : type.replace(/(?<=.{4})0\d\d$/, '');
    return (
      known.get(type) ??
      known.get(unversioned) ?? { type: unversioned, name: name.replaceAll('_-', '/'), fields: BARE_LAYOUT }
    );
  };
}
