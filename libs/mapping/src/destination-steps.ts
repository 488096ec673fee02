import type { Destination } from '#config';
import { targetTraits } from '#connectors';
import { ItemError, toDecimal, type Item, type ItemScope, type Value } from '#core';
import { compileExpression } from '#expressions';
import { createWriter, type Rendered, type Writer, type WriterContext } from '#formats';
import { compileFieldMap } from './field-map';
import { fitsBytes, keyText, shown } from './key-text';
import type { Output } from './mapper';
import { loadModuleMap } from './module-map';
import { expressionStep, type Draft, type Step } from './steps';
import { shareOfTotal } from './total-share';

/** An item on its way to one destination. */
export interface OutputDraft extends Draft {
  readonly scope: ItemScope;
  /** What the writer gets. */
  mapped: Item;
  output: Output;
}

const MAX_CHECKED_KEYS = 10_000;
const TAKES_NONE: Step<OutputDraft> = { stage: 'route', setting: 'when', find: () => false, take: () => false };

export function writerContext(route: string, destination: Destination): WriterContext {
  const { batch, acknowledges } = destination;
  return { route, batched: batch !== undefined, totals: Object.keys(batch?.totals ?? {}), acknowledges };
}

/** The steps that fill in `output`. They end without a fault if the destination does not take the item. */
export async function destinationSteps(route: string, destination: Destination): Promise<Step<OutputDraft>[]> {
  const { when, key, map, batch, target, acknowledges } = destination;
  if (acknowledges) return [TAKES_NONE];
  const writer = createWriter(destination.write, writerContext(route, destination));
  const { params } = targetTraits(target);
  const steps = [
    when !== undefined &&
      expressionStep<OutputDraft, boolean>('route', 'when', compileExpression(when).test, (_, matches) => matches),
    key !== undefined && keyStep(key),
    params && paramsStep(params.expressions, params.template),
    ...Object.entries(batch?.totals ?? {}).map(([name, source]) => totalStep(name, source)),
    batch?.until !== undefined && untilStep(batch.until),
    batch?.expect !== undefined && expectStep(batch.expect),
    map !== undefined && (await mapStep(map)),
    renderStep(writer, map === undefined),
    writer.checkKey && checkKeyStep(writer),
    (batch?.bytes !== undefined || writer.fits) && fitStep(writer, batch?.bytes),
  ];
  return steps.filter((step) => typeof step === 'object');
}

function keyStep(source: string): Step<OutputDraft> {
  return expressionStep('route', 'key', compileExpression(source).value, ({ output }, value) => {
    output.key = keyText(value, source);
  });
}

function paramsStep(sources: Record<string, string>, url: string): Step<OutputDraft> {
  const [beforeQuery = ''] = url.split('?');
  const inPath = new Set(Object.keys(sources).filter((name) => beforeQuery.includes(`{${name}}`)));
  return expressionStep('route', 'http.params', compileFieldMap(sources), ({ output }, values) => {
    for (const [name, source] of Object.entries(sources)) {
      const text = keyText(values[name] as Value, source);
      // A slash is sent percent-encoded, but some servers decode it before they resolve dots.
      if (inPath.has(name) && /^$|(?:^|[/\\])\.\.?(?:$|[/\\;])/.test(text)) {
        throw new ItemError(`${name} is ${shown(text)}, which would change the path of the URL`);
      }
      values[name] = text;
    }
    output.params = JSON.stringify(values);
  });
}

function totalStep(name: string, source: string): Step<OutputDraft> {
  return expressionStep('batch', `batch.totals.${name}`, compileExpression(source).value, ({ output }, value) => {
    (output.totals ??= {})[name] = shareOfTotal(value, source);
  });
}

function untilStep(source: string): Step<OutputDraft> {
  return expressionStep('batch', 'batch.until', compileExpression(source).test, ({ output }, matches) => {
    if (matches) output.last = true;
  });
}

function expectStep(source: string): Step<OutputDraft> {
  return expressionStep('batch', 'batch.expect', compileExpression(source).value, ({ output }, value) => {
    const decimal = toDecimal(value) ?? '';
    if (!/^[1-9]\d{0,14}$/.test(decimal))
      throw new ItemError(`${source} gives ${shown(value)}, not a whole number from 1`);
    output.expect = Number(decimal);
  });
}

async function mapStep(map: Record<string, string> | string): Promise<Step<OutputDraft>> {
  const take = (draft: OutputDraft, value: Value) => {
    const { bytes } = draft.item;
    draft.mapped = bytes ? { value, bytes } : { value };
  };
  if (typeof map !== 'string') return expressionStep('map', 'map', compileFieldMap(map), take);
  const call = await loadModuleMap(map);
  return { stage: 'map', setting: 'map', find: ({ item, scope }) => call(item, scope), take };
}

function renderStep(writer: Writer, unmapped: boolean): Step<OutputDraft, Rendered> {
  const verbatim = unmapped && writer.rendersJson === true;
  return {
    stage: 'write',
    setting: 'write',
    find: ({ mapped, scope }) => writer.render(mapped, scope),
    take({ item, output }, { data, records, envelope }) {
      output.data = data;
      output.verbatim = verbatim && item.bytes === undefined;
      if (records !== undefined) output.records = records;
      if (envelope !== undefined) output.envelope = envelope;
    },
  };
}

function checkKeyStep(writer: Writer): Step<OutputDraft> {
  const checked = new Set<string>();
  return {
    stage: 'write',
    setting: 'key',
    find: ({ output }) => (checked.has(output.key) ? undefined : writer.checkKey?.(output.key)),
    take({ output }) {
      if (checked.has(output.key)) return;
      if (checked.size === MAX_CHECKED_KEYS) checked.clear();
      // A copy, since a slice would keep its whole message in memory.
      checked.add(Buffer.from(output.key).toString());
    },
  };
}

function fitStep(writer: Writer, limitBytes: number | undefined): Step<OutputDraft, Output> {
  return {
    stage: 'batch',
    setting: 'batch',
    find: ({ output }) => output,
    take(_, { data, envelope, records = 1, totals = {} }) {
      const overheadBytes = limitBytes === undefined ? 0 : writer.overheadBytes(1, envelope);
      if (limitBytes !== undefined && !fitsBytes(data, limitBytes - overheadBytes)) {
        const sizeBytes = Buffer.byteLength(data) + overheadBytes;
        throw new ItemError(`this item alone makes ${sizeBytes} bytes, and batch.bytes is ${limitBytes}`);
      }
      if (writer.fits?.({ count: 1, records, totals }) === false) {
        const figures = Object.entries({ records, ...totals }).map(([name, figure]) => `${name} ${figure}`);
        throw new ItemError(`this item alone does not fit a field of the header or trailer (${figures.join(', ')})`);
      }
    },
  };
}
