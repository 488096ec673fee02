import { isFields, ItemError, ownField, type Fields, type Value } from '#core';
import { encodeItem } from '../faults';
import type { Writer } from '../format';
import { NEWLINES } from '../settings';
import { encodingNamed, textRenderer } from '../text/encoding';
import { scalarText } from '../text/field-text';
import { NO_BYTES } from '../text/text-stream';

export interface CsvWriteSettings {
  delimiter: string;
  header: boolean;
  columns?: string[] | undefined;
  quoteAll: boolean;
  guardFormulas: boolean;
  bom: boolean;
  encoding: string;
  newline: keyof typeof NEWLINES;
}

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^ *[-+](?:[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?%?)? *$/;

export function csvWriter(settings: CsvWriteSettings): Writer {
  const { delimiter, columns, quoteAll, guardFormulas } = settings;
  const { encode, name: encoding } = encodingNamed(settings.encoding);
  const rendered = textRenderer(settings.encoding);
  const newline = NEWLINES[settings.newline];
  const mark = settings.bom && encoding.startsWith('utf-') ? '\ufeff' : '';

  function cell(text: string): string {
    if (guardFormulas && FORMULA.test(text) && !NUMBER.test(text)) text = `'${text}`;
    // A spreadsheet may split at ";", "," or a tab whatever the delimiter is, and would find a new cell there.
    const quoted = quoteAll || /["\r\n\u0085]|[,;\t] *[=+\-@]/.test(text) || text.includes(delimiter);
    return quoted ? `"${text.replaceAll('"', '""')}"` : text;
  }

  function describe(names: string[]) {
    const header = encode(mark + (settings.header ? names.map(cell).join(delimiter) + newline : ''));
    return { names, header, envelope: columns ? undefined : JSON.stringify(names) };
  }

  let latest: ReturnType<typeof describe> | undefined;

  function tableFor(names: string[]) {
    const known = latest?.names;
    const same = known?.length === names.length && (known === names || names.every((name, at) => name === known[at]));
    return latest && same ? latest : (latest = describe(names));
  }

  function headerFor(envelope: string | undefined): Buffer {
    if (latest && latest.envelope === envelope) return latest.header;
    return tableFor(columns ?? (JSON.parse(envelope ?? '[]') as string[])).header;
  }

  return {
    render({ value, meta }) {
      if (!isFields(value))
        throw new ItemError('the item is not an object, so it has no columns; use "map" to name them');
      const { names, envelope } = tableFor(columns ?? ownColumns(value, meta));
      let text = '';
      for (let index = 0; index < names.length; index++) {
        const name = names[index] as string;
        const field = ownField(value, name);
        if (field === undefined)
          throw new ItemError(`${name} is missing; to leave its cell empty, map it with "?? null"`);
        text += (index > 0 ? delimiter : '') + cell(scalarText(field, name));
      }
      return { data: encodeItem((text || '""') + newline, value, rendered), envelope };
    },
    charset: () => (mark && encoding !== 'utf-8' ? 'utf-16' : undefined),
    frame: ({ envelope }) => ({ header: headerFor(envelope), trailer: NO_BYTES }),
    overheadBytes: (_count, envelope) => headerFor(envelope).length,
  };
}

function ownColumns(value: Fields, meta: Value | undefined): string[] {
  const names = Object.keys(value);
  if (names.length === 0) throw new ItemError('the item has no fields, so it has no columns');
  const order = isFields(meta) ? meta.columns : undefined;
  if (!Array.isArray(order)) return names;
  return [...new Set([...(order as string[]).filter((name) => Object.hasOwn(value, name)), ...names])];
}
