import { BEHIND, HELD } from '../jobs/jobs';
import { control, readBatches } from '../operating/scripts';
import {
  apply,
  attempt,
  chainOf,
  claimed,
  failed,
  JOBS,
  orderOf,
  pace,
  pageOf,
  plan,
  seal,
  sealing,
} from '../testing/batches';
import { END, mailed, split, splitting } from '../testing/intakes';
import {
  age,
  command,
  dump,
  HOUR_MS,
  kindsOfKeys,
  reported,
  routeKeys,
  run,
  stored,
  withoutEffect,
} from '../testing/route';
import { stretchesOf } from './groups';
import { look } from './scripts';

const read = (input = {}) =>
  withoutEffect(() => routeKeys.runForAttachments(look, { destinations: ['erp'], ...input }));
const opening = (slot, more = {}) => ({ batches: [slot, `batch in ${slot}`], openedMs: 1, isNew: true, ...more });
const change = async (changes) => apply({ ...(await plan()), ...changes });

describe('look', () => {
  test('reads the next bulk, with the open batches that it may join or end', async () => {
    await change({ open: [opening('a'), opening('b', { message: 'm' }), opening('c')] });
    const bulk = await split({ slots: 'a\nnew', continued: 'm' });
    const [reply, attachments] = await read({ job: bulk.id });
    expect(reply).toMatchObject({ score: 0, bulk: { id: bulk.id, intake: bulk.intake, line: 'http' } });
    expect(reply.stamp > reply.version).toBe(true);
    expect(attachments).toEqual(['manifest', 'batch in a\nbatch in b']);
  });

  test('reads no bulk without a job, or for one that is behind or finished', async () => {
    const [first, second] = [await split(), await split()];
    await apply(await plan(first));
    const third = await split();
    for (const [job, score] of [[undefined], [third.id, BEHIND], [first.id]]) {
      const [reply, attachments] = await read({ job });
      expect([reply.bulk, reply.score, attachments]).toEqual([undefined, score, ['', '']]);
    }
    expect((await read({ job: second.id }))[0].bulk.id).toBe(second.id);
  });

  test('lets lines take turns', async () => {
    const splitter = await splitting(await mailed());
    await splitter.put({ bulk: splitter.bulk() });
    await splitter.put({ bulk: splitter.bulk(), commit: END });
    await age('assignable');
    const posted = await split();
    await age('assignable');
    const turn = await plan(posted);
    await apply(turn);
    expect([turn.bulk.line, (await plan(posted)).bulk.line]).toEqual(['inbox', 'http']);
  });

  test('reads the open batches that are due, asked for or flushed', async () => {
    await change({
      open: [opening('a', { checkMs: 5 }), opening('b', { checkMs: Date.now() + HOUR_MS }), opening('c')],
    });
    expect(await read({ slots: ['c'] })).toMatchObject([{ nextDeadlineMs: 5 }, ['', 'batch in a\nbatch in c']]);
    await run(control, { action: 'flush' });
    expect((await read())[1][1]).toContain('batch in b');
    expect((await change({})).more).toBe(true);
  });

  test('tells which `dedupe` keys are seen and unexpired, and who lacks their items', async () => {
    const partly = [{ key: 'b', lacking: ['crm'] }];
    await apply(await plan(await split(), { seen: ['a', 'b'], seenUntilMs: Date.now() + HOUR_MS, partly }));
    await apply(await plan(await split(), { seen: ['expired'], seenUntilMs: 1 }));
    const bulk = await split({ dedupe: 'a\nb\nexpired\nnew' });
    expect((await read({ job: bulk.id }))[0].seen).toEqual({ a: '', b: 'crm' });
  });

  test('counts the jobs that wait, and the calls that a reply destination has room for', async () => {
    const [first, second] = await seal({}, {}, {});
    await claimed(first);
    expect((await read({ reply: pace }))[0]).toMatchObject({ due: { erp: 2 }, room: 1 });
    await attempt(second, failed(second, { retryAfterMs: HOUR_MS }));
    expect((await read({ reply: pace }))[0].noRoomForMs).toBeGreaterThan(HOUR_MS / 2);
  });
});

describe('assign', () => {
  test('turns a bulk into its trace, and counts what became of its items', async () => {
    const bulk = await split({ items: 3 });
    const input = await plan(bulk, { dropped: 1, duplicates: 2, index: ['0123456789ab'] });
    await apply({ ...input, releases: { [bulk.blob]: 2 } });
    expect(await dump()).toMatchObject({
      [`trace:${bulk.id}`]: 'trace',
      [`blob:${bulk.blob}`]: { refs: 1 },
      index: { [`0123456789ab${bulk.intake}-0`]: 0 },
      figures: { version: input.stamp, items: 3, dropped: 1, duplicates: 2, unassignedItems: 0, unassignedBulks: 0 },
    });
    expect((await kindsOfKeys()).filter((kind) => /staged|manifest|jobs|line|assign/.test(kind))).toEqual([]);
  });

  test('refuses a repeat, and a plan that another has overtaken', async () => {
    const overtaken = await plan();
    const { input } = await sealing([{}]);
    for (const stale of [input, overtaken]) expect(await withoutEffect(() => apply(stale))).toEqual({ stale: true });
  });

  test.each([{ splitMs: 1 }, { id: 'unknown' }, { intake: 'unknown' }])(
    'refuses a bulk that this server does not have: %j',
    async (other) => {
      const input = await plan(await split(), other);
      expect(await withoutEffect(() => apply(input))).toEqual({ stale: true });
    },
  );

  test('keeps open batches with their deadlines, and leaves nothing of those that are closed', async () => {
    const counts = (open) => ({ erp: { open, cancelled: 0, seqs: 0 } });
    const open = [opening('a', { checkMs: 7, message: 'm' })];
    expect((await change({ open, counts: counts(2) })).nextDeadlineMs).toBe(7);
    expect(await dump()).toMatchObject({
      open: { a: 'batch in a' },
      opened: { a: 1 },
      'open-of:m': ['a'],
      'destination:erp': { pending: 2 },
    });
    await change({ closed: [{ slots: ['a'], message: 'm' }], counts: counts(-2) });
    expect(await kindsOfKeys()).toEqual(['destination', 'destinations', 'figures']);
  });

  test('numbers sealed batches, and lets only the first of each key start', async () => {
    await seal({});
    const { sealed, reply } = await sealing([
      { key: 'x' },
      { key: 'x', count: 2 },
      { key: 'y' },
      { draft: { held: true } },
    ]);
    const [x1, x2, y, incomplete] = sealed;
    expect(reported(reply)).toEqual({ [x1.id]: 0, [x2.id]: BEHIND, [y.id]: 0, [incomplete.id]: HELD });
    expect(reply.jobs.map(({ isNew, work }) => isNew && work.seq)).toEqual([2, 3, 4, 5]);
    expect(await orderOf(x1)).toEqual([x1.id, x2.id]);
    expect(await dump()).toMatchObject({
      'destination:erp': { pending: 5, held: 1, batches: 5, sealedItems: 5, sealedBytes: 50 },
      figures: { sealedItems: 5, sealedBytes: 50 },
      layouts: { csv: 'the layout csv' },
    });
  });

  test('gives a group one record and one job, which is behind only if all its keys are', async () => {
    const [x, y] = [{ key: 'x' }, { key: 'y' }];
    const [batch, partly, wholly] = await seal(x, [x, y, y], [x, y]);
    const keys = await dump();
    expect(keys[JOBS]).toEqual({ [batch.id]: 0, [partly.id]: 0, [wholly.id]: BEHIND });
    expect(keys[`batch:${partly.id}`]).toMatchObject({ count: 3, fates: '...', blocked: { [chainOf(x)]: true } });
    expect(await orderOf(y)).toEqual([partly.id, wholly.id]);
    expect(keys[`members:${partly.id}`]).toEqual(['members']);
  });

  test('finds the group of a batch by one entry for each stretch of ids', async () => {
    const [before, first, between, second, after] = await seal({}, Array(12).fill({}), {}, [{}, {}], {});
    const members = [first, second].flatMap((group) => group.members.map(({ id }) => [id, group.id]));
    const others = [before.id, between.id, after.id, `${after.id}0`, `${first.members[1].id}a`];
    await command('del', `batch:${between.id}`);
    const [{ groups }] = await routeKeys.runForAttachments(readBatches, {
      ids: [...members.map(([id]) => id), ...others],
    });
    expect(groups).toEqual(Object.fromEntries(members));
    expect(await command('zcard', 'grouped')).toBe(2);
  });

  test('starts a stretch wherever an id does not count on from the last', () => {
    const ids = ['r-ba-8', 'r-ba-9', 'r-ba-10', 'r-ba-12', 'r-bb-13', 'r-bb-14', 'r-ba-15', 'r-ba-11'];
    expect(stretchesOf(ids)).toEqual(['r-ba-8', 'r-ba-12', 'r-bb-13', 'r-ba-15', 'r-ba-11']);
  });

  test('makes history of a batch whose every item was cancelled', async () => {
    const reply = await change({ voided: [{ id: 'void', destination: 'erp', head: '{"layout":"csv"}' }] });
    expect(reported(reply)).toEqual({});
    expect(await dump()).toMatchObject({ 'batch:void': { state: 'cancelled' }, 'past:batches': { void: reply.now } });
  });

  test('keeps one dead letter for an item that dies twice, and lets a repeat reach those that lack it', async () => {
    await apply(await plan(await split(), { seen: ['k'], seenUntilMs: Date.now() + HOUR_MS }));
    const bulk = await split({ items: 2 });
    const page = (name) => pageOf({ key: 'item', blob: bulk.blob, destinations: [name], dedupe: 'k' });
    await apply(await plan(bulk, { dead: [page('erp'), page('crm')] }));
    expect(await dump()).toMatchObject({
      'dead-page:1': { fates: '.', also: { 0: ['crm'] } },
      'dead-pages': { 1: 1 },
      'dead-causes': { refused: 1 },
      [`blob:${bulk.blob}`]: { refs: 1 },
      figures: { dead: 1, deadEver: 1 },
    });
    expect(await stored('dead-page:2')).toBeUndefined();
    expect((await command('hget', 'lacking', 'k')).split(',').sort()).toEqual(['crm', 'erp']);
  });

  test('takes more values than Lua can pass to one command', async () => {
    const index = Array.from({ length: 9000 }, (_, at) => `key ${at}`);
    await apply(await plan(await split(), { index }));
    expect(await command('zcard', 'index')).toBe(9000);
  });
});
