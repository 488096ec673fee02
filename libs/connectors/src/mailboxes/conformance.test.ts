import { randomBytes } from 'node:crypto';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { kindsWith, usePlace } from '../testing/places';
import { FileGoneError } from '..';

const pathsOf = async (mailbox) => (await mailbox.list()).map(({ path }) => path).sort();
const readable = (files) => files.map((file) => ({ file, readable: true }));

async function takeAll(mailbox, claimId) {
  const files = JSON.parse(JSON.stringify(await mailbox.list()));
  expect(await mailbox.claim(claimId, files)).toEqual(files.map(() => true));
  const contents = await Promise.all(files.map(async (file) => [file.path, await text(mailbox.read(claimId, file))]));
  await mailbox.finish(claimId, readable(files));
  return Object.fromEntries(contents);
}

describe.each(kindsWith('mailbox'))('a mailbox of kind %s', (kind) => {
  const here = usePlace(kind);
  const putAll = (names) => Promise.all(names.map((name) => here.put(name, name)));

  test('never lists hidden, unfinished, archived or unreadable files', async () => {
    await putAll([
      'a.csv',
      'b.xml',
      'sub/c.csv',
      '.d',
      'e.tmp',
      'f.PART',
      'g.filepart',
      '.h/i',
      'sub/.j/k',
      'done/l',
      'sub/bad/m',
    ]);
    const settings = { archive: 'done', unreadable: 'sub/bad/' };
    expect(await pathsOf(await here.mailbox(settings))).toEqual(['a.csv', 'b.xml']);
    const deep = (match) => here.mailbox({ ...settings, recursive: true, match }).then(pathsOf);
    expect(await deep(undefined)).toEqual(['a.csv', 'b.xml', 'sub/c.csv']);
    expect(await deep('*.csv')).toEqual(['a.csv', 'sub/c.csv']);
    expect(await deep('sub/**')).toEqual(['sub/c.csv']);
  });

  test('reads and archives files under any name', async () => {
    const names = [
      'a b+c%20&?#.txt',
      'line\nbreak.txt',
      'größe €.txt',
      `${'x'.repeat(251)}.txt`,
      'a/b/c.txt',
      '__proto__',
    ];
    await putAll(names);
    await here.put('empty', '');
    const mailbox = await here.mailbox({ recursive: true, match: '*' });
    expect(await takeAll(mailbox, 'c1')).toEqual(
      Object.fromEntries([...names.map((name) => [name, name]), ['empty', '']]),
    );
    expect(await here.names()).toEqual([...names, 'empty'].map((name) => `.archive/${name}`).sort());
    expect([await mailbox.list(), await mailbox.claims()]).toEqual([[], []]);
  });

  test('streams a large file', async () => {
    const content = randomBytes(5_000_001);
    await here.put('big', content);
    const mailbox = await here.mailbox();
    const [file] = await mailbox.list();
    await mailbox.claim('c1', [file]);
    expect((await buffer(mailbox.read('c1', file))).equals(content)).toBe(true);
  });

  test('a name that is used again is archived beside the first', async () => {
    const mailbox = await here.mailbox();
    const name = `${'x'.repeat(251)}.csv`;
    for (const content of ['1', '22', '333']) {
      await here.put(name, content);
      await takeAll(mailbox, `c${content}`);
    }
    const archived = await here.contents();
    expect(archived[`.archive/${name}`]).toBe('1');
    expect(Object.values(archived).sort()).toEqual(['1', '22', '333']);
    expect(Object.keys(archived).filter((one) => !/^\.archive\/x.*\.csv$/.test(one))).toEqual([]);
  });

  test('leaves alone a file that changed or went since it was listed', async () => {
    await putAll(['changed', 'gone', 'same']);
    const mailbox = await here.mailbox();
    const files = (await mailbox.list()).sort((a, b) => a.path.localeCompare(b.path));
    await here.put('changed', 'still growing');
    await here.remove('gone');
    expect(await mailbox.claim('c1', files)).toEqual([false, false, true]);
    await expect(text(mailbox.read('c1', files[1]))).rejects.toThrow(FileGoneError);
    await mailbox.finish('c1', readable([files[2]]));
    expect(await here.contents()).toEqual({ changed: 'still growing', '.archive/same': 'same' });
  });

  test('two processes that repeat each call at once have the effect of one', async () => {
    const names = Array.from({ length: 20 }, (_, index) => `f${index}`);
    await putAll(names);
    const both = [await here.mailbox(), await here.mailbox()];
    const files = await both[0].list();
    expect((await Promise.all(both.map((one) => one.claim('c1', files)))).flat()).not.toContain(false);
    await Promise.all(both.map((one) => one.finish('c1', readable(files))));
    await both[0].finish('c1', readable(files));
    expect(await here.names()).toEqual(names.map((name) => `.archive/${name}`).sort());
  });

  test.each(['archive', 'delete'])('a newcomer under a claimed name survives `after: %s`', async (after) => {
    await here.put('a', 'old');
    const mailbox = await here.mailbox({ after });
    const files = await mailbox.list();
    await mailbox.claim('c1', files);
    await here.put('a', 'newer');
    await mailbox.claim('c1', files);
    await mailbox.finish('c1', readable(files));
    expect(await takeAll(mailbox, 'c2')).toEqual({ a: 'newer' });
  });

  test('a marker lets its file be taken, and goes with it', async () => {
    await putAll(['a.csv', 'a.csv.done', 'b.csv', 'c.csv.done']);
    expect(await takeAll(await here.mailbox({ marker: '.done', match: '*.csv' }), 'c1')).toEqual({ 'a.csv': 'a.csv' });
    expect(await here.names()).toEqual(['.archive/a.csv', 'b.csv', 'c.csv.done']);
  });

  test('a marker in place of the extension releases every file with that stem', async () => {
    await putAll(['a.csv', 'a.xml', 'a.done', 'b.csv', 'b.csv.done']);
    const taken = await takeAll(await here.mailbox({ marker: '{stem}.done' }), 'c1');
    expect(Object.keys(taken).sort()).toEqual(['a.csv', 'a.xml']);
    expect(await here.names()).toEqual(['.archive/a.csv', '.archive/a.xml', 'b.csv', 'b.csv.done']);
  });

  test('`after: delete` still keeps what is unreadable', async () => {
    await putAll(['good', 'bad']);
    const mailbox = await here.mailbox({ after: 'delete' });
    const files = await mailbox.list();
    await mailbox.claim('c1', files);
    await mailbox.finish(
      'c1',
      files.map((file) => ({ file, readable: file.path === 'good' })),
    );
    expect(await here.names()).toEqual(['.unreadable/bad']);
  });

  test('`after: keep` writes nothing, and reads only the listed version', async () => {
    await putAll(['a']);
    const mailbox = await here.mailbox({ after: 'keep' });
    expect(await takeAll(mailbox, 'c1')).toEqual({ a: 'a' });
    expect(await here.names()).toEqual(['a']);
    const [file] = await mailbox.list();
    await here.put('a', 'another');
    await expect(text(mailbox.read('c1', file))).rejects.toThrow(FileGoneError);
  });

  test('`archiveFor` counts from archiving, and spares the unreadable', async () => {
    const mailbox = await here.mailbox({ archiveFor: 700, unreadable: '.archive/bad' });
    await putAll(['early', '.archive/bad/x', 'late']);
    await takeAll(await here.mailbox({ match: 'early' }), 'c1');
    await mailbox.prune();
    await sleep(750);
    const lateMs = Date.now();
    await takeAll(mailbox, 'c2');
    // However long that took, no time has passed.
    const clock = jest.spyOn(Date, 'now').mockReturnValue(lateMs);
    await mailbox.prune().finally(() => clock.mockRestore());
    expect((await here.names()).filter((name) => !name.includes('.millrace'))).toEqual([
      '.archive/bad/x',
      '.archive/late',
    ]);
  });

  if (kind === 'folder') return;
  test('a read that is cut fails, and the next gives the whole file', async () => {
    const content = randomBytes(3_000_000);
    await here.put('big', content);
    const mailbox = await here.mailbox();
    const [file] = await mailbox.list();
    await mailbox.claim('c1', [file]);
    void here.proxy.cutAfter(1_000_000, 'down');
    const error = await buffer(mailbox.read('c1', file)).catch((thrown) => thrown);
    expect(error.message).toMatch(/connection was lost|aborted/);
    expect(error).not.toBeInstanceOf(FileGoneError);
    expect((await buffer(mailbox.read('c1', file))).equals(content)).toBe(true);
  });
});
