import { pipeline } from 'node:stream/promises';
import { formatSize } from '#core';
import type { Api } from '#gateway';
import { asLines, table } from '../terminal';
import { at, type Client } from './client';
import { print } from './output';

function tableLines({ kind, first, fields, records }: NonNullable<Api.Content['tables']>[number]): string[] {
  const rows = records.map((values, at) => [
    String(first + at),
    ...values.map((value) => (typeof value === 'string' ? value : `hex ${value.hex}`)),
  ]);
  return ['', ...table([[kind, ...fields.map(({ name }) => name)], ...rows])];
}

export function contentLines({ text, truncated, bytes, tables = [] }: Api.Content): string[] {
  const cut = truncated ? [`[This is the start of ${formatSize(bytes)}. Send --content to a file for all of it.]`] : [];
  return [asLines(text).replace(/\n$/, ''), ...cut, ...tables.flatMap(tableLines)];
}

/** The exact bytes for a file or pipe. A terminal, or `--json`, gets the decoded preview. */
export async function printContent(
  client: Client,
  id: string,
  json: boolean,
  query: { destination?: string; original?: 'true' },
): Promise<void> {
  if (json || process.stdout.isTTY) {
    const content = await client.get<Api.Content>(at`/api/content/${id}`, query);
    return print(json, content, () => contentLines(content));
  }
  const { body } = await client.download(at`/api/content/${id}/download`, query);
  if (body) await pipeline(body, process.stdout, { end: false });
}
