import { andThen, decimalValue, errorText, ItemError, mapInTurn, UsageError, type Eventually } from '#core';
import type { BatchFacts, Writer, WriterContext } from '../format';
import { NO_BYTES } from '../text/text-stream';
import { widthOf } from './layout';
import { fill, type RecordPlan, type Slot } from './record-writer';

const MEMBERS = ['id', 'key', 'seq', 'time', 'count', 'records', 'totals'];
const TALLY = ['count', 'records', 'totals'];
/** A batch's id has its route's name and at most this many characters more. */
const ID_LENGTH = 40;
const MAX_ROUTE_LENGTH = 64;
const SEQ_DIGITS = 10;

const STRING_OR_COMMENT = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\*[^]*?\*\//g;
const BATCH_MEMBER = /\$batch\b(?:\s*\.\s*(\w+)(?:\s*\.\s*(?:(\w+)|`([^`]*)`))?)?/g;
const UNSTEADY = /\$(?:now|millis|random|shuffle|eval|message|item|root|table)\b/;

interface BatchWriter extends Pick<Writer, 'frame' | 'overheadBytes' | 'fits' | 'checkKey'> {
  /** The trial of those fields that JSONata has to be awaited for. No item may be rendered unless it succeeds. */
  ready: Promise<unknown> | undefined;
}

/**
 * The header and trailer. A sealed batch cannot fail, so each field is tried beforehand on the widest values that a
 * batch can have: when the writer is created, and again for each key and each tally.
 */
export function batchRecords(
  header: RecordPlan | undefined,
  trailer: RecordPlan | undefined,
  context: WriterContext,
): BatchWriter {
  const plans = [header, trailer].map((plan) => plan && { ...plan, slots: plan.slots.map(wrappingSeq) });
  const slots = plans.flatMap((plan) => plan?.slots ?? []);
  const sizeBytes = plans.reduce((sum, plan) => sum + (plan?.blank.length ?? 0), 0);
  const scratch = Buffer.alloc(sizeBytes);
  const widest = widestBatch(context);
  const reading = (members: string[]) =>
    slots.filter((slot) => membersRead(slot, context).some((name) => members.includes(name)));
  const byKey = reading(['key']);
  const byTally = reading(TALLY);

  function write(fields: Slot[], facts: BatchFacts, bytes: Buffer = scratch): Eventually<void> {
    const { id, key, seq, timeMs, count, records } = facts;
    const time = timeMs === WIDEST_TIME_MS ? WIDEST_TIME : new Date(timeMs).toISOString();
    const totals = Object.fromEntries(context.totals.map((name) => [name, decimalValue(facts.totals[name] ?? '0')]));
    return fill(fields, null, { batch: { id, key, seq, time, count, records, totals } }, bytes, 0);
  }

  const pending = slots.flatMap((slot) => {
    if (byKey.includes(slot) && byTally.includes(slot))
      throw unusable(slot, 'one field cannot mix the key with a count or total');
    if (byKey.includes(slot)) return [];
    const tried = attempt(slot, () => write([slot], widest));
    if (!tried) return [];
    tried.catch(() => undefined);
    if (!byTally.includes(slot)) return [tried];
    throw unusable(
      slot,
      'a count or total is checked for every item, which allows only simple expressions such as + and &',
    );
  });
  const ready = pending.length > 0 ? Promise.all(pending) : undefined;

  return {
    ready,
    overheadBytes: () => sizeBytes,
    frame(facts) {
      const records = mapInTurn(plans, (plan): Eventually<Buffer> => {
        if (!plan) return NO_BYTES;
        const bytes = Buffer.from(plan.blank);
        return andThen(write(plan.slots, facts, bytes), () => bytes);
      });
      return andThen(records, ([first = NO_BYTES, last = NO_BYTES]) => ({ header: first, trailer: last }));
    },
    ...(byKey.length > 0 && { checkKey: (key) => write(byKey, { ...widest, key }) }),
    ...(byTally.length > 0 && {
      fits({ count, records, totals }) {
        try {
          const written = write(byTally, { ...widest, count, records, totals });
          written?.catch(() => undefined);
          return !written;
        } catch (error) {
          if (error instanceof ItemError) return false;
          throw error;
        }
      },
    }),
  };
}

/** A Wednesday in September, for the longest names of day and month. */
const WIDEST_TIME = '2099-09-30T23:59:59.999Z';
const WIDEST_TIME_MS = Date.parse(WIDEST_TIME);

function widestBatch({ route }: { route?: string }): BatchFacts {
  const id = 'the-longest-id'.padEnd(ID_LENGTH + (route?.length ?? MAX_ROUTE_LENGTH), 'x');
  return { id, key: '', seq: 10 ** SEQ_DIGITS - 1, timeMs: WIDEST_TIME_MS, count: 1, records: 1, totals: {} };
}

function attempt(slot: Slot, write: () => Eventually<void>): Eventually<void> {
  try {
    return write();
  } catch (error) {
    if (!(error instanceof ItemError)) throw error;
    const hint = sourceOf(slot).includes('$batch')
      ? 'it must hold the widest value that a batch can have'
      : 'there is no item here: use $batch, or quotes around text';
    throw new UsageError(`${errorText(error)}; ${hint}`);
  }
}

function unusable(slot: Slot, reason: string): UsageError {
  return new UsageError(`${slot.label}: ${reason}`);
}

function sourceOf({ field }: Slot): string {
  return (field.value ?? '').replace(STRING_OR_COMMENT, '""').trim();
}

/** The members of `$batch` that a field reads. Fails if it reads what a batch does not have. */
function membersRead(slot: Slot, { totals }: WriterContext): string[] {
  if (slot.field.fields) throw unusable(slot, 'a header or trailer has no repeating groups');
  const source = sourceOf(slot);
  const unsteady = UNSTEADY.exec(source)?.[0];
  if (unsteady) throw unusable(slot, `${unsteady} is not fixed for a batch; use $batch, such as $batch.time`);
  return [...source.matchAll(BATCH_MEMBER)].map(([, member = '', plain, backticked]) => {
    if (!MEMBERS.includes(member)) throw unusable(slot, `write $batch followed by one of .${MEMBERS.join(', .')}`);
    if (member === 'totals' && !totals.includes(plain ?? backticked ?? '')) {
      throw unusable(slot, `"batch.totals" has no such total; it has ${totals.join(', ') || 'none'}`);
    }
    return member;
  });
}

/** `$batch.seq` by itself starts again at 1 when its field is full, as a control number does. */
function wrappingSeq(slot: Slot): Slot {
  if (sourceOf(slot) !== '$batch.seq') return slot;
  const { type, digits, scale = 0 } = slot.field;
  const width = widthOf(slot.field);
  const room = digits ?? (type === 'binary' ? Math.floor(Math.log10(2 ** (8 * width - 1))) : width);
  const highest = 10 ** Math.max(room - scale, 1) - 1;
  return { ...slot, put: (seq, ...place) => slot.put((((seq as number) - 1) % highest) + 1, ...place) };
}
