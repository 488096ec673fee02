import { FatalError, parseId } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { interchangeLines, itemAnswerRows } from '../remote/acknowledgements';
import { limitOption, positiveNumber } from '../remote/actions';
import { at, Client, remoteOptions } from '../remote/client';
import { printContent } from '../remote/content';
import { print } from '../remote/output';
import { asText, counted, table } from '../terminal';

const LINKS = ['messages', 'bulks', 'batches', 'items'] as const;

const usage = {
  name: 'trace',
  description:
    "Follows a message, item, bulk or batch by its id, or finds one by an index value, a file's name or a control number.",
  operands: ['ID|VALUE|FILE'],
  options: {
    ...remoteOptions,
    limit: limitOption,
    content: { description: 'Print its content instead: the exact bytes to a file or pipe' },
    destination: { description: 'With --content, whose form of an item to print', value: 'NAME' },
  },
  examples: ['millrace trace 4711', 'millrace trace orders-b0fr2x8k1qa-0 --content > batch.csv'],
} as const;

async function readTrace(client: Client, id: string, most: number): Promise<Api.Trace> {
  const page = (left: number, next?: string) =>
    client.get<Api.Trace>(at`/api/trace/${id}`, { next, limit: Math.min(left, 10_000) });
  const trace = await page(most);
  while (trace.next && trace.items.length < most) {
    const more = await page(most - trace.items.length, trace.next);
    for (const link of LINKS) trace[link] = [...new Set([...trace[link], ...more[link]])];
    trace.next = more.next;
  }
  return trace;
}

function traceLines(trace: Api.Trace): string[] {
  const { kind, id, state, batch, message, index = {}, deliveries = [], events, next } = trace;
  const facts = [
    message && ['from', `${message.source}${message.path === message.id ? '' : `: ${message.path}`}`],
    ...Object.entries(index).map(([name, values]) => [name, values.join(', ')]),
    ...deliveries.flatMap((way) => [
      [
        `to ${way.destination}`,
        `${way.state}${way.batch ? ` in ${way.batch}` : ''}${way.name ? ` as ${way.name}` : ''}`,
      ],
      way.cause && ['', way.cause],
      ...(way.acknowledgement ? itemAnswerRows(way.acknowledgement) : []),
    ]),
    batch && ['to', `${batch.destination}: ${counted(batch.count, 'item')}`],
    batch &&
      batch.done !== undefined &&
      batch.done > 0 &&
      batch.delivered !== batch.count && ['of those', `${batch.delivered} delivered, ${batch.dead ?? 0} dead`],
    batch?.name && ['file', batch.name],
    batch?.key && ['key', batch.key],
    batch?.closesAt && ['closes', `at ${batch.closesAt}, by ${batch.closesBy}`],
    batch?.behind && ['behind', batch.behind],
    batch?.cause && ['cause', batch.cause],
  ].filter((row) => Array.isArray(row));
  const history = events.map(({ at: time, event, destination, detail, tookMs, items = 1, actor, batch: other }) => [
    time,
    event,
    destination,
    [
      detail,
      actor && `by ${actor}`,
      items > 1 && `[${counted(items, 'item')}]`,
      tookMs !== undefined && `(${tookMs} ms)`,
      event === 'replayed' && `as ${other}`,
    ]
      .filter(Boolean)
      .join(' '),
  ]);
  return [
    `${kind} ${id}: ${state}`,
    ...table(facts, '  '),
    '',
    ...table(history, '  '),
    ...(trace.acknowledgement ? ['', ...interchangeLines(trace.acknowledgement)] : []),
    ...LINKS.flatMap((link) =>
      trace[link].length > 0 ? ['', `${link}:`, ...trace[link].map((other) => `  ${other}`)] : [],
    ),
    ...(next ? ['  and more: raise --limit'] : []),
  ];
}

export async function main(args: string[]): Promise<number> {
  const {
    options,
    operands: [text = ''],
  } = parseCommandLine(usage, args);
  const client = new Client(options);
  const most = positiveNumber('limit', options.limit);
  let id = text;
  if (!parseId(text)) {
    const found = await client.list<Api.SearchPage>('/api/search', { q: text }, most);
    found.entries = found.entries.filter(({ kind }) => kind !== 'route');
    const [hit, second] = found.entries;
    if (!hit) {
      const nothing = `"${text}" is not an id, and no item that is still traced has it under an index. No file has that name, and no sent interchange that number.`;
      throw new FatalError(asText([nothing, found.note].filter(Boolean).join(' ')));
    }
    if (options.content && second) throw new FatalError('Several items have this value. Give the id of one.');
    // A script gets one shape of answer, however many match.
    if (!options.content && (second || found.next || options.json)) {
      const rows = found.entries.map((entry) => [
        entry.id,
        entry.index ?? (entry.control ? `control number ${entry.control}` : `file ${entry.name}`),
        entry.at,
      ]);
      print(options.json, found, () => [
        ...table([['ID', 'FOUND BY', 'TIME'], ...rows]),
        ...(found.next ? ['and more: raise --limit'] : []),
      ]);
      return 0;
    }
    id = hit.id;
  }
  if (options.content) await printContent(client, id, options.json, { destination: options.destination });
  else {
    const trace = await readTrace(client, id, most);
    print(options.json, trace, () => traceLines(trace));
  }
  return 0;
}
