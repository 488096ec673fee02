import { asList, ItemError, stringifyJson, type Eventually, type Item, type Value } from '#core';
import { ANY_HEADER, openReader, PieceReader, readPieces, type ItemSink, type Packed } from '#formats';
import type * as mapping from '#mapping';
import type { ReadPlan } from './settings';

interface Steps {
  open: mapping.OpenRecords;
  /** A record's items. Fails with an `ItemError`. */
  valuesOf: (record: Item) => Eventually<Value[]>;
}

/** What a piece of the file adds to the output. */
interface Findings {
  output: string;
  problems: string[];
  notes: string[];
}

export function readFindings(
  packed: Packed,
  plan: ReadPlan,
  take: (found: Findings) => Promise<void>,
  acknowledge?: ItemSink['acknowledge'],
): Promise<void> {
  const { open, valuesOf } = stepsOf(plan);
  const found: (Item | string)[] = [];
  const notes: string[] = [];
  const reader = open({
    item: (item) => found.push(item),
    fault: (error) => found.push(error),
    drop: (note) => notes.push(note),
    acknowledge,
  });
  let header: Value | undefined;
  return readPieces(packed, async (piece) => {
    await reader.read(piece);
    let output = '';
    const problems: string[] = [];
    for (const record of found.splice(0)) {
      if (typeof record === 'string') {
        problems.push(record);
        continue;
      }
      if (record.header !== header && record.header !== undefined)
        notes.push(`$header is ${stringifyJson(record.header)}`);
      header = record.header;
      try {
        const values = valuesOf(record);
        for (const value of values instanceof Promise ? await values : values) output += `${stringifyJson(value)}\n`;
      } catch (error) {
        if (!(error instanceof ItemError)) throw error;
        problems.push(record.line === undefined ? error.message : `line ${record.line}: ${error.message}`);
      }
    }
    await take({ output, problems, notes: notes.splice(0) });
  });
}

/** `#mapping` is slow to load, so a file that needs only its format is read without it. */
function stepsOf({ settings, types, group, packing }: ReadPlan): Steps {
  const read = { ...settings, types, ...packing };
  if (!types && !settings.verify && group === undefined)
    return {
      open: (sink) => new PieceReader(openReader(read, undefined, ANY_HEADER), sink),
      valuesOf: ({ value }) => [value],
    };
  const { compileGroups, compileTypes, openRecords, rereader } = require('#mapping') as typeof mapping;
  const open = openRecords({ read, group }, undefined, true);
  const convert = types && compileTypes(types, { format: read.format });
  const scope = { message: {} };
  const typed = (value: Value, { decimalComma }: Item) => (convert ? convert(value, scope, decimalComma) : value);
  if (group === undefined) return { open, valuesOf: (record) => [typed(record.value, record)] };
  const [reread, groupsOf] = [rereader(read), compileGroups(group)];
  return { open, valuesOf: (record) => groupsOf(asList(typed(reread(asList(record.value)), record)), record.header) };
}
