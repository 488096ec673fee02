// Writing fields that share their bytes (REDEFINES).
import { asList, ItemError, toDecimal, type Value } from '#core';
import { failedAt, quoted } from '../faults';
import { fieldText } from '../text/field-text';
import { valueAtPath } from './item-paths';
import { flattened, isNumeric, isRightAligned, placed, textReader, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { Slot } from './record-writer';
import type { WriteField } from './settings';

type Put = Slot['put'];

interface Writers {
  charset: Charset;
  /** Writes one alternative by itself. */
  whole(fields: WriteField[]): Put;
  single(field: WriteField): Put;
}

/** A value that the item has for a single field. */
interface Given {
  label: string;
  /** The higher it is, the more exactly a value tells its bytes, and the later it is written. */
  rank: number;
  write(bytes: Buffer, base: number): void;
  holds(bytes: Buffer, base: number): boolean;
}

type Collect = (input: Value, at: number) => Given[];

/**
 * Writes the alternative that the item has values for, or else the first. An item that was read with the same layout
 * has several, so all are then written, and each must still hold its value afterwards.
 */
export function alternativesPut(either: WriteField[], writers: Writers): Put {
  const alternatives = either.map(({ fields = [] }) => ({
    put: writers.whole(fields),
    collect: collector(fields, writers),
  }));
  return (input, bytes, at, bindings) => {
    const given = alternatives.map(({ collect }) => collect(input, 0));
    const used = alternatives.filter((_, index) => given[index]?.length);
    if (used.length < 2) return (used[0] ?? alternatives[0])?.put(input, bytes, at, bindings);
    const values = given.flat().sort((a, b) => a.rank - b.rank);
    for (const value of values) {
      try {
        value.write(bytes, at);
      } catch (error) {
        throw failedAt(value.label, error);
      }
    }
    const lost = values.find((value) => !value.holds(bytes, at));
    if (lost) {
      throw new ItemError(
        `${lost.label} disagrees with another alternative; give only one of them, or name it in "use"`,
      );
    }
  };
}

function collector(fields: WriteField[], writers: Writers): Collect {
  const collectors = flattened(placed(fields)).flatMap(({ field, offset, width }): Collect[] => {
    const { path, fields: members, repeat = 1 } = field;
    if (!path) return [];
    const collect = members ? collector(members, writers) : singleCollector(field, width, writers);
    return [
      (input, at) => {
        const value = valueAtPath(input, path) ?? null;
        const entries = value === null ? [] : members ? asList(value) : [value];
        if (entries.length > repeat) {
          throw new ItemError(`${quoted(path.join('.'))} has ${entries.length} entries, and ${repeat} slots`);
        }
        return entries.flatMap((entry, slot) => collect(entry, at + offset + (slot * width) / repeat));
      },
    ];
  });
  return (input, at) => collectors.flatMap((collect) => collect(input, at));
}

function singleCollector(given: WriteField, width: number, writers: Writers): Collect {
  const { charset } = writers;
  const field = widened(given, width);
  const put = writers.single(field);
  const label = given.path?.length ? `field "${given.path.join('.')}"` : 'an entry';
  const codec = isNumeric(field) ? numberCodec(field, charset) : undefined;
  const readText = textReader(field, charset, () => undefined);
  const unpadded = (text: string) => (isRightAligned(field) ? text.replace(/^ +/, '') : text.replace(/(?<! ) +$/, ''));
  return (value, offset) => [
    {
      label,
      rank: field.type === 'binary' ? 2 : codec ? 0 : 1,
      write(bytes, base) {
        // Both spaces and zero bytes are read as padding.
        for (let at = base + offset; !codec && at < base + offset + width; at++) bytes[at] &&= charset.space;
        void put(value, bytes, base + offset, {});
      },
      holds(bytes, base) {
        if (!codec) return readText(bytes, base + offset) === unpadded(fieldText(value));
        try {
          return codec.read(bytes, base + offset) === toDecimal(value);
        } catch (error) {
          if (error instanceof ItemError) return false;
          throw error;
        }
      },
    },
  ];
}

/** Takes every number that its bytes can be read as. */
function widened(field: WriteField, width: number): WriteField {
  const { type, sign, digits } = field;
  if (type === 'binary') return { ...field, width, digits: undefined };
  if (type !== 'zoned' && type !== 'packed') return field;
  return { ...field, sign: sign === 'none' ? undefined : sign, digits: type === 'packed' ? 2 * width - 1 : digits };
}
