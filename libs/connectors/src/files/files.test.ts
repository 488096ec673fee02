import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { buffer, text } from 'node:stream/consumers';
import { delivery, MemoryJournal } from '../testing/journal';
import { usePlace } from '../testing/places';
import { FileChangedError, FileGoneError } from '..';
import { deliveryTag } from '../sending/names';

describe.each(['folder', 'sftp'])('files of kind %s', (kind) => {
  const here = usePlace(kind);

  async function claimed(settings = {}, claimId = 'c1') {
    const mailbox = await here.mailbox(settings);
    const files = await mailbox.list();
    await mailbox.claim(claimId, files);
    return {
      mailbox,
      file: files[0],
      finish: () =>
        mailbox.finish(
          claimId,
          files.map((file) => ({ file, readable: true })),
        ),
    };
  }

  test('links and FIFOs are not taken', async () => {
    here.put('.target/secret', 'x');
    fs.symlinkSync('.target/secret', `${here.root}/link`);
    fs.symlinkSync('.target', `${here.root}/linked`);
    execFileSync('mkfifo', [`${here.root}/fifo`]);
    expect(await (await here.mailbox({ recursive: true })).list()).toEqual([]);
  });

  test('a file that is written to after its claim is read only once it is quiet', async () => {
    here.put('a', Buffer.alloc(100_000));
    const { mailbox, file } = await claimed({ settle: 60_000 });
    const path = `${here.root}/.millrace/c1/a`;
    const growWhileReading = async () => {
      for await (const block of mailbox.read('c1', file)) fs.appendFileSync(path, block.subarray(0, 1));
    };
    await expect(growWhileReading()).rejects.toThrow(FileChangedError);
    await expect(buffer(mailbox.read('c1', file))).rejects.toThrow(FileChangedError);
    fs.utimesSync(path, 1000, 1000);
    expect((await buffer(mailbox.read('c1', file))).length).toBe(100_001);
  });

  describe('a file with a checksum', () => {
    async function watched(settings) {
      here.put('a', 'start');
      const handle = fs.openSync(`${here.root}/a`, 'a');
      here.closeLater({ close: () => fs.closeSync(handle) });
      const mailbox = await here.mailbox(settings);
      const [listed] = await mailbox.list();
      const exact = settings.after === 'keep';
      const checksum = await mailbox.files.inspect(listed, undefined, (opened) => opened.checksum(5, exact));
      const file = { ...listed, checksum };
      await mailbox.claim('c1', [file]);
      return { mailbox, file, append: (more) => fs.appendFileSync(handle, more) };
    }

    test.each(['archive', 'keep'])('is read as far as it was listed, with `after: %s`', async (after) => {
      const { mailbox, file, append } = await watched({ after, settle: 60_000 });
      append(' and more');
      expect(await text(mailbox.read('c1', file))).toBe('start');
    });

    test.each([
      ['the archive', {}, '.archive/a'],
      ['an archive that has its name', { clash: true }, /^\.archive\/a-\w+$/],
      ['`after: delete`', { after: 'delete' }, '.millrace/c1.taken/a'],
      ['a short `archiveFor`', { archiveFor: 1000 }, '.millrace/c1.taken/a'],
      ...(fs.existsSync('/dev/shm') ? [['another file system', { far: true }, '.millrace/c1.taken/a']] : []),
    ])('stays within reach of its writer, with %s', async (_, { clash, far, ...settings }, place) => {
      const archive = far ? fs.mkdtempSync('/dev/shm/millrace-') : `${here.root}/.archive`;
      here.closeLater({ close: () => fs.rmSync(archive, { recursive: true, force: true }) });
      if (clash) here.put('.archive/a', 'earlier');
      const { mailbox, file, append } = await watched({ archive, ...settings });
      const [at] = await mailbox.finish('c1', [{ file, readable: true }]);
      expect(at).toMatch(place);
      expect(await mailbox.finish('c1', [{ file, readable: true }])).toEqual([at]);
      append(' and more');
      expect(await mailbox.files.find({ path: 'a', at })).toMatchObject({ sizeBytes: 14 });
      expect(await mailbox.claims()).toEqual([]);
      for (const claimId of await mailbox.files.retained()) await mailbox.files.removeRetained(claimId);
      expect(fs.readdirSync(`${here.root}/.millrace`)).toEqual([]);
      expect(fs.existsSync(`${archive}/a`)).toBe(settings.after !== 'delete');
    });
  });

  test('an unknown claim is put back beside a newcomer, with its marker', async () => {
    here.put('a.csv', 'old');
    here.put('a.csv.done', '');
    const { mailbox } = await claimed({ marker: '.done' });
    here.put('a.csv', 'half a new one');
    expect(await mailbox.claims()).toEqual(['c1']);
    await mailbox.restore('c1');
    await mailbox.restore('c1');
    expect((await mailbox.list()).map(({ path }) => String(here.get(path)))).toEqual(['old']);
    expect([String(here.get('a.csv')), await mailbox.claims()]).toEqual(['half a new one', []]);
  });

  test('archiving that fails keeps the file claimed until it works', async () => {
    here.put('a', 'a');
    here.put('.archive', 'a file in the way');
    const { finish } = await claimed();
    await expect(finish()).rejects.toThrow('.archive');
    here.remove('.archive');
    await finish();
    expect(here.names()).toEqual(['.archive/a']);
  });

  test('a folder is archived though a file there has its name', async () => {
    here.put('.archive/a', 'earlier');
    here.put('a/b', 'b');
    await (await claimed({ recursive: true })).finish();
    expect(await here.contents()).toEqual({ '.archive/a': 'earlier', '.archive/a_b': 'b' });
  });

  (fs.existsSync('/dev/shm') ? test : test.skip)('the archive may be on another file system', async () => {
    const archive = fs.mkdtempSync('/dev/shm/millrace-');
    here.closeLater({ close: () => fs.rmSync(archive, { recursive: true }) });
    here.put('a', 'content');
    await (await claimed({ archive })).finish();
    expect([here.names(), fs.readdirSync(archive), fs.readFileSync(`${archive}/a`, 'utf8')]).toEqual([
      [],
      ['a'],
      'content',
    ]);
  });

  test('a mailbox that is away does not make its files gone or finished', async () => {
    here.put('a', 'a');
    const { mailbox, file, finish } = await claimed();
    fs.renameSync(here.root, `${here.root}-away`);
    const error = await text(mailbox.read('c1', file)).catch((thrown) => thrown);
    expect(error.message).toContain('is missing');
    expect(error).not.toBeInstanceOf(FileGoneError);
    fs.mkdirSync(here.root);
    await expect(finish()).rejects.toThrow('is missing');
  });

  test('a name that is not UTF-8 is taken from a folder, and reported for SFTP', async () => {
    fs.writeFileSync(Buffer.from(`${here.root}/gr\xf6\xdfe`, 'latin1'), 'x');
    const { mailbox, file, finish } = await claimed();
    if (kind === 'folder') {
      expect(await text(mailbox.read('c1', file))).toBe('x');
      await finish();
      expect(fs.readdirSync(`${here.root}/.archive`, 'latin1')).toEqual(['größe']);
    } else expect(mailbox.obstacle()).toContain('not UTF-8');
    expect(await mailbox.list()).toEqual([]);
  });

  test('a worker that is fenced off removes its file, unless its record took effect', async () => {
    const sender = await here.sender();
    const journal = new MemoryJournal();
    const fenced = (record) => sender.send([delivery('a')], journal.sending({ journal: { ...journal, record } }));
    expect(await fenced(async () => false)).toEqual([
      { kind: 'failed', answer: expect.stringContaining('taken over') },
    ]);
    expect(here.names()).toEqual([]);
    await fenced(async (entries) => !(await journal.record(entries)));
    await journal.send(sender, [delivery('a', 'not written again', { attempt: 2 })]);
    expect(await here.contents()).toEqual({ 'a.txt': 'body of a' });
  });

  test('deliveries behind one that waits for its name keep no name from others', async () => {
    const sender = await here.sender({ name: '{filename}' });
    const journal = new MemoryJournal();
    const named = (id, filename) => delivery(id, id, { filename });
    here.put('one', 'theirs');
    expect((await journal.send(sender, [named('a', 'one'), named('b', 'two')]))[0].kind).toBe('failed');
    expect((await journal.send(sender, [named('c', 'two')]))[0].kind).toBe('delivered');
  });

  describe('with `order: none`', () => {
    const ids = Array.from({ length: 100 }, (_, index) => `${100 + index}`);
    const deliveriesIn = (some, attempt = 1) => some.map((id) => delivery(id, id, { attempt, path: `${id[1]}/${id}` }));
    const visible = () => here.names().filter((name) => !name.startsWith('.'));

    test.each(['{id}', '{path}'])('many files named %s arrive whole', async (name) => {
      const outcomes = await new MemoryJournal().send(await here.sender({ order: 'none', name }), deliveriesIn(ids));
      expect(outcomes.map((outcome) => String(here.get(outcome.name)))).toEqual(ids);
      expect(here.names()).toHaveLength(100);
    });

    test('no file replaces another, or passes one whose name is in use', async () => {
      const [journal, sender] = [new MemoryJournal(), await here.sender({ order: 'none', name: '{id}' })];
      here.put('140', 'theirs');
      const outcomes = await journal.send(sender, deliveriesIn(ids));
      expect(outcomes.slice(40)).toEqual([{ kind: 'failed', answer: expect.stringContaining('140 is in use') }]);
      expect([visible(), String(here.get('140'))]).toEqual([ids.slice(0, 41), 'theirs']);
      here.remove('140');
      await journal.send(sender, deliveriesIn(ids.slice(40), 2));
      expect(await here.contents()).toEqual(Object.fromEntries(ids.map((id) => [id, id])));
    });

    test('one file that cannot be staged leaves none of the others', async () => {
      const deliveries = deliveriesIn(ids);
      fs.symlinkSync('nowhere/at-all', `${here.root}/.millrace-${deliveryTag(deliveries[50])}-1.tmp`);
      const outcomes = await new MemoryJournal().send(await here.sender({ order: 'none' }), deliveries);
      expect([outcomes.map((outcome) => outcome.kind), fs.readdirSync(here.root)]).toEqual([['failed'], []]);
    });
  });

  test('many files are claimed and archived at once, each by its own fate', async () => {
    const names = Array.from({ length: 300 }, (_, index) => `${100 + index}`);
    for (const name of names) here.put(name, name);
    here.put('.archive/150', 'earlier');
    const mailbox = await here.mailbox();
    const files = await mailbox.list();
    here.remove('200');
    const held = await mailbox.claim('c1', files);
    expect(files.filter((_, at) => !held[at]).map(({ path }) => path)).toEqual(['200']);
    await mailbox.finish(
      'c1',
      files.filter((_, at) => held[at]).map((file) => ({ file, readable: true })),
    );
    expect(here.names().filter((name) => !name.startsWith('.archive/'))).toEqual([]);
    expect(Object.values(await here.contents()).sort()).toEqual([...names.filter((name) => name !== '200'), 'earlier']);
  });

  test('a destination that is away does not count as having the file', async () => {
    const sender = await here.sender({ path: `${here.root}/unmounted` });
    const journal = new MemoryJournal();
    await here.records.useOf({ path: `${here.root}/unmounted` }).save({});
    await journal.record([{ deliveryId: 'a', record: { hidden: '.x', name: 'a.txt' } }]);
    expect(await journal.send(sender, [delivery('a')])).toEqual([
      { kind: 'failed', stuckAt: 'finding its folder', answer: expect.stringContaining('is missing') },
    ]);
  });
});
