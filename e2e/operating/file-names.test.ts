import { KINDS, place, QUICK } from '../support/places';
import { system } from '../support/system';

const NAME = 'März "1".json';

test.each(KINDS)(
  'on %s, each of two replicas finds files by name, and gives an original while it is that file',
  async (kind) => {
    const partner = await place(kind);
    const files = {
      from: [
        partner.at('in', { ...QUICK, name: 'inbox', recursive: true }),
        // Files that are archived for under an hour are archived as copies.
        partner.at('brief', { ...QUICK, name: 'brief', archiveFor: '30m' }),
        partner.at('once', { ...QUICK, name: 'once', after: 'delete' }),
        partner.at('shelf', { ...QUICK, name: 'shelf', after: 'keep' }),
      ],
      read: { format: 'json' },
      to: { out: { batch: { message: true }, ...partner.at('out', { name: 'sent-{seq}.json' }) } },
    };
    const site = await system({ routes: { files } });
    Object.assign(site.env, partner.env);
    const replicas = await Promise.all([site.start(), site.start()]);
    const get = async (path, at = 0) => (await replicas[at].call(`/api/${path}`)).body;
    const found = async (q, at?) => (await get(`search?q=${encodeURIComponent(q)}`, at)).entries;
    const download = (id, at = 0) => replicas[at].call(`/api/messages/${id}/original/download`);
    const done = (count) =>
      replicas[0].reaches(
        'files',
        ({ messages, inFlight, dead, destinations }) =>
          messages === count && inFlight === 0 && destinations.out.delivered + dead === count,
      );

    await partner.put(`in/north/${NAME}`, '[{"n":1}]');
    await done(1);
    await partner.put(`in/north/${NAME}`, '[{"n":22}]');
    await Promise.all([
      partner.put('once/b.json', '[{"n":3}]'),
      partner.put('shelf/c.json', '[{"n":4}]'),
      partner.put('in/d.json', '[{]}'),
    ]);
    await partner.put('brief/e.json', '[{"n":5}]');
    await done(6);

    const [second, first] = await found(NAME);
    for (const at of [0, 1]) {
      expect(await found(`north/${NAME}`, at)).toMatchObject(
        [second, first].map(({ id }) => ({ id, kind: 'message', name: `north/${NAME}` })),
      );
      expect((await found('sent-*', at)).map(({ name }) => name).sort()).toEqual(await partner.visible('out'));
      expect([(await download(first.id, at)).body, (await download(second.id, at)).body]).toEqual([
        '[{"n":1}]',
        '[{"n":22}]',
      ]);
    }
    const [batch] = await found('sent-0000000001.json', 1);
    expect((await get(`trace/${batch.id}`)).messages).toEqual([first.id]);
    expect((await download(first.id)).headers.get('content-disposition')).toContain(
      `filename*=UTF-8''${encodeURIComponent(NAME)}`,
    );

    const [[deleted], [kept], [unreadable], [copied]] = await Promise.all(
      ['b.json', 'c.json', 'd.json', 'e.json'].map((name) => found(name)),
    );
    expect(await get(`messages/${deleted.id}/original`)).toEqual({
      kept: false,
      reason: expect.stringMatching(/after: delete/),
    });
    expect(await get(`messages/${kept.id}/original`)).toEqual({ kept: true, name: 'c.json', bytes: 9 });
    expect(await get(`messages/${unreadable.id}`)).toMatchObject({
      state: 'dead',
      unreadable: true,
      items: 0,
      dead: 1,
    });
    expect((await download(unreadable.id)).body).toBe('[{]}');
    await replicas[0].call('/api/routes/files/dead/discard', { method: 'POST', body: '{"all":true}' });
    expect((await download(unreadable.id)).body).toBe('[{]}');

    expect((await download(copied.id)).body).toBe('[{"n":5}]');
    await partner.remove('brief/.archive/e.json');
    expect((await get(`messages/${copied.id}/original`)).reason).toMatch(/archiveFor/);

    await partner.put(`in/.archive/north/${NAME}`, '[{"n":9}]');
    expect(await download(first.id, 1)).toMatchObject({
      status: 410,
      body: { detail: expect.stringMatching(/removed from the archive, or changed there/) },
    });
    expect((await download(second.id, 1)).body).toBe('[{"n":22}]');
    expect((await get('events?route=files')).entries).toContainEqual(
      expect.objectContaining({ kind: 'download', actor: 'local', target: first.id, text: `Downloaded ${NAME}` }),
    );
  },
);
