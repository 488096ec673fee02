import { limits, mailbox, noFiles, offer, split, take } from '../testing/intakes';
import { command, dump, HOUR_MS, kindsOfKeys, reported, run, stored, twice, withoutEffect } from '../testing/route';
import { finishFiles, keepCopy, lead } from './scripts';

const files = (...paths) => ({ paths, versions: paths.map(() => 'v1') });

function copy(intake, id = 'copy') {
  const upload = { id, bytes: 7, refs: 1, attachment: 1 };
  return run(keepCopy, { ...mailbox, intake, place: '0', entry: `{"copy":"${id}"}`, upload }, 'content');
}

describe('lead', () => {
  test('lets one poller at a time see the tasks, until it resigns or falls silent', async () => {
    const { intake } = await take(['a']);
    const leading = { leads: true, tasks: [{ id: intake, state: 'claiming' }] };
    expect(await twice(() => run(lead, { poller: 'p' }))).toEqual([leading, leading]);
    expect(await command('persist', 'poller')).toBe(1);
    expect(await withoutEffect(() => run(lead, { poller: 'q' }))).toEqual({ leads: false });
    await withoutEffect(() => run(lead, { poller: 'q', resign: true }));
    expect(await run(lead, { poller: 'p', resign: true })).toEqual({ leads: false });
    expect(await run(lead, { poller: 'q' })).toEqual(leading);
  });
});

describe('take-files', () => {
  test('starts an intake that has no job yet, and takes each version of a file once', async () => {
    const [first, repeat] = await twice(() => take(['a', 'b']));
    const { intake } = first;
    expect(first).toEqual({ intake, passed: 2, taken: [0, 1] });
    expect(repeat).toEqual({ passed: 2, taken: {} });
    expect(await dump()).toMatchObject({
      [`intake:${intake}`]: { ...mailbox, kind: 'files', state: 'claiming', count: 2 },
      [`entries:${intake}`]: [{ path: 'a' }, { path: 'b' }],
      'taken:inbox': { a: 'v1', b: 'v1' },
      'in-flight': { inbox: '2' },
      chores: [intake],
    });
    expect((await take(['a', 'b'], { versions: ['v1', 'v2'] })).taken).toEqual([1]);
  });

  test.each([
    ['ceiling', 0, { ceiling: 0 }],
    ['share', 2, { ceiling: 5, shared: true }],
    ['share', 1, { ceiling: 1, shared: true }],
    ['backlog', 1, { limits: { ...limits, items: 1 } }],
    ['memory', 0, { limits: { ...limits, memoryBytes: 1 } }],
    ['rate', 2, { limits: { ...limits, rate: { count: 2, periodMs: HOUR_MS } } }],
  ])('stops at the limit `%s`, after %d files', async (limit, passed, terms) => {
    const waitMs = limit === 'rate' ? HOUR_MS : undefined;
    const reply = await take(['a', 'b', 'c'], terms);
    expect([reply.limit, reply.passed, reply.waitMs]).toEqual([limit, passed, waitMs]);
  });

  test('takes nothing from a mailbox that another route has taken over', async () => {
    await command('set', 'handed-over:inbox', 'bar');
    expect((await withoutEffect(() => take(['a']))).passed).toBe(0);
    expect((await take(['a'], { replaced: true })).passed).toBe(1);
  });
});

describe('offer-files', () => {
  test('gives an intake its job, without the files that had gone', async () => {
    const { intake } = await take(['a', 'b']);
    const [reply] = await twice(() => offer(intake, { missed: files('b') }, 'watch'));
    expect(reported(reply)).toEqual({ [intake]: 0 });
    const keys = await dump();
    expect(keys).toMatchObject({
      [`intake:${intake}`]: { state: 'waiting', count: 1 },
      [`entries:${intake}`]: ['offered'],
      watches: ['watch'],
      figures: { messages: 1, unsplitItems: 1, inFlight: 1 },
    });
    expect([keys['taken:inbox'], keys.chores]).toEqual([{ a: 'v1' }, undefined]);
  });

  test('ends an intake whose files have all gone', async () => {
    const { intake } = await take(['a']);
    expect(await offer(intake, { missed: files('a') })).toEqual({});
    await run(finishFiles, { intake, forget: noFiles });
    expect(await kindsOfKeys()).toEqual(['figures']);
  });

  test('refuses a poller that does not know of every copy', async () => {
    const { intake } = await take(['a']);
    await copy(intake);
    await withoutEffect(() => offer(intake));
    expect(reported(await offer(intake, { copies: 1 }))).toEqual({ [intake]: 0 });
  });
});

describe('keep-copy', () => {
  test('stores the content with the intake that is claiming the file', async () => {
    const { intake } = await take(['a']);
    await twice(() => copy(intake));
    expect(await dump()).toMatchObject({
      [`intake:${intake}`]: { copies: { 0: '{"copy":"copy"}' } },
      'blob:copy': { refs: 1 },
      'payload:copy': 'content',
    });
  });

  test('gives the file an intake of its own if the first was handed on without it', async () => {
    const { intake } = await take(['a']);
    await offer(intake);
    const [{ jobs }] = await twice(() => copy(intake));
    expect(await stored('line:inbox')).toEqual([intake, jobs[0].id]);
    expect(await stored(`entries:${jobs[0].id}`)).toEqual([{ copy: 'copy' }]);
  });
});

describe('finish-files', () => {
  test('frees the ceiling only once the intake is split, and replaces its watch', async () => {
    const { intake } = await take(['a']);
    const finish = () => run(finishFiles, { intake, forget: files('a') }, 'archived');
    await offer(intake, {}, 'claimed');
    await withoutEffect(finish);
    await split({ intake });
    expect(await stored('chores')).toEqual([intake]);
    await twice(finish);
    const keys = await dump();
    expect(keys).toMatchObject({ watches: ['archived'], figures: { inFlight: 0 } });
    expect([keys.chores, keys['in-flight'], keys['taken:inbox']]).toEqual([undefined, undefined, undefined]);
  });

  test('does not forget a later version of a file', async () => {
    const { intake } = await take(['a']);
    await offer(intake);
    await split({ intake });
    await take(['a'], { versions: ['v2'] });
    await run(finishFiles, { intake, forget: files('a') });
    expect(await stored('taken:inbox')).toEqual({ a: 'v2' });
  });
});
