import { nameOfContent, type BatchFacts } from '#formats';
import { fillName, Marker, targetTraits } from '#connectors';
import {
  allRanges,
  controlSeriesOf,
  factsInRun,
  factsOf,
  framedItem,
  namesOf,
  outputOf,
  readEach,
  readTable,
  writerOf,
  type BatchHead,
  type BlobReader,
  type Content,
  type Layout,
  type Range,
} from '#batching';
import type { Destination } from '#config';
import { isItemId, whole } from '#core';
import type { Files } from './files';
import type { RouteSimulation } from './simulation';

export const SUMMARY_FILE = 'summary.txt';

async function bytesOf({ body }: Content): Promise<Buffer> {
  return typeof body === 'function' ? whole(body()) : body;
}

/** The batch, or each item of a run. `blob` and `row` are those of a delivery's first item. */
async function* deliveriesIn(
  blobReader: BlobReader,
  layout: Layout,
  head: BatchHead,
  seq: number,
  control: number | undefined,
): AsyncIterable<{ facts: BatchFacts; blob: string; row: number; output: Content }> {
  const writer = writerOf(layout);
  const ranges = await allRanges(blobReader, head);
  if (!head.each) {
    const facts = factsOf(head, seq, control);
    const [blob, row] = ranges[0] as Range;
    yield { facts, blob, row, output: await outputOf(blobReader, writer, head, facts) };
    return;
  }
  const rows = await readTable(blobReader, ranges);
  const contents = await readEach(blobReader, rows);
  for (const [place, { blob, row, records }] of rows.entries()) {
    const facts = factsInRun(head, seq, control, place, records);
    yield { facts, blob, row, output: await framedItem(writer, facts, contents[place] as Buffer) };
  }
}

/** Takes the next `count` numbers of a series, and gives the first. */
function draw(used: Map<string, number>, series: string, count: number, lowest = 1): number {
  const first = Math.max(lowest, (used.get(series) ?? 0) + 1);
  used.set(series, first + count - 1);
  return first;
}

const oneLine = (text: string) => text.replace(/\p{Cc}+/gu, ' ');

/** What the receivers would get, before any compression or encryption, and a summary of the rest. */
export async function outcomeOf({ rules, blobReader, sealed, origins, dead, counts }: RouteSimulation): Promise<Files> {
  const { route, layouts } = rules;
  const files: Files = new Map();
  const lines = [
    Object.entries({ ...counts, dead: dead.length })
      .map(([name, count]) => `${name} ${count}`)
      .join(', '),
  ];
  const [seqs, controls, uses] = [new Map<string, number>(), new Map<string, number>(), new Map<string, number>()];
  const blocked = new Set<string>();

  for (const { head, ordered, incomplete } of sealed) {
    const place = layouts.findIndex(({ id }) => id === head.layout);
    const [layout, { target }] = [layouts[place] as Layout, route.to[place] as Destination];
    const { fileName = '{seq}.{ext}', nameOptions } = targetTraits(target);
    const marker = Marker.from(nameOptions ?? {});
    const seq = draw(seqs, head.destination, head.each ? head.count : 1);
    const wanted = controlSeriesOf(head, layout, route, [route]);
    const control = wanted && draw(controls, wanted.series, wanted.count, wanted.lowest);
    const chain = JSON.stringify([head.destination, head.key]);
    const hold = incomplete ?? (blocked.has(chain) ? 'it waits behind a held batch' : undefined);
    if (hold && ordered) blocked.add(chain);

    for await (const { facts, blob, row, output } of deliveriesIn(blobReader, layout, head, seq, control)) {
      const names = namesOf(route.name, layout, facts, origins.get(blob)?.(row));
      const name = fillName(fileName, names, nameOptions);
      const path = `${head.destination}${hold ? '.held' : ''}/${nameOfContent(layout.write, name)}`;
      const use = draw(uses, path, 1);
      files.set(use > 1 ? `${path}~${use}` : path, await bytesOf(output));
      if (marker) files.set(`${head.destination}${hold ? '.held' : ''}/${marker.of(name)}`, Buffer.alloc(0));
      const details = [
        head.key !== '' && `key ${JSON.stringify(head.key)}`,
        head.params && `params ${head.params}`,
        `${facts.count} ${layout.context.acknowledges ? 'acknowledgement' : 'item'}${facts.count === 1 ? '' : 's'}`,
        !head.each && `closed by ${head.reason}`,
        marker && `marker ${marker.of(name)}`,
        hold && `held: ${hold}`,
      ];
      lines.push(
        `${new Date(head.sealedMs).toISOString()} ${head.destination}/${name}: ${details.filter(Boolean).join(', ')}`,
      );
    }
  }
  for (const { id, details } of dead) {
    const what = isItemId(id) ? `item ${id.slice(id.indexOf('.') + 1)}` : 'message';
    lines.push(`${details.message.receivedAt} dead ${what} at ${details.stage}: ${details.error}`);
  }
  return files.set(SUMMARY_FILE, Buffer.from(lines.map((line) => `${oneLine(line)}\n`).join('')));
}
