import { hash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  CopyObjectCommand,
  CreateBucketCommand,
  GetObjectTaggingCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  PutObjectLockConfigurationCommand,
  S3Client,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { startForwardProxy, withProxies } from '../../../../testing/forward-proxy';
import { delivery, MemoryJournal, memoryRecords } from '../testing/journal';
import { usePlace } from '../testing/places';
import { mapOverlapped } from '../overlap';
import { Bucket, S3Error } from './bucket';
import { upload } from './upload';

const { until } = require('../../../../testing/until');

const here = usePlace('s3');
afterEach(() => jest.restoreAllMocks());

test('a missing bucket and wrong credentials are named, without the secret', async () => {
  await expect((await here.mailbox({ bucket: 'absent' })).list()).rejects.toThrow(/absent.*NoSuchBucket/);
  jest.replaceProperty(process, 'env', { ...process.env, AWS_SECRET_ACCESS_KEY: 'wrong-secret' });
  const sender = await here.sender({ endpoint: here.server.settings.endpoint });
  const [{ answer }] = await new MemoryJournal().send(sender, [delivery('a')]);
  expect(answer).toContain('SignatureDoesNotMatch');
  expect(answer).not.toContain('wrong-secret');
});

test('missing credentials, and https to a plain server, say what to do', async () => {
  const missing = Object.assign(new Error('Could not load credentials'), { name: 'CredentialsProviderError' });
  expect(new S3Error('list', missing).message).toContain('Set AWS_ACCESS_KEY_ID');
  const endpoint = here.server.settings.endpoint.replace('http:', 'https:');
  await expect((await here.mailbox({ endpoint })).list()).rejects.toThrow('start endpoint with http://');
});

test('a listing is paged, and jumps over the archive and what begins otherwise than match', async () => {
  const names = Array.from({ length: 2100 }, (_, index) => `old/f${index}`);
  await mapOverlapped(['a', ...names, 'z'], 16, (name) => here.put(name, ''));
  expect(await (await here.mailbox({ recursive: true })).list()).toHaveLength(2102);
  const send = jest.spyOn(S3Client.prototype, 'send');
  const files = await (await here.mailbox({ recursive: true, archive: 'old' })).list();
  expect(files.map(({ path }) => path)).toEqual(['a', 'z']);
  expect(send).toHaveBeenCalledTimes(2);
  send.mockClear();
  expect(await (await here.mailbox({ recursive: true, match: 'old/f20??' })).list()).toHaveLength(100);
  expect(send).toHaveBeenCalledTimes(1);
});

test('where only the very prefix may be listed, match is applied to the whole listing', async () => {
  await Promise.all([here.put('ORDERS_1', ''), here.put('other', '')]);
  const mailbox = await here.mailbox({ match: 'ORDERS_*' });
  const { send } = S3Client.prototype as { send };
  const denied = Object.assign(new Error('Access Denied'), {
    name: 'AccessDenied',
    $metadata: { httpStatusCode: 403 },
  });
  const spy = jest.spyOn(S3Client.prototype, 'send').mockImplementation(function (command, options) {
    return command.input['Prefix'].endsWith('/') ? send.call(this, command, options) : Promise.reject(denied);
  });
  expect([await mailbox.list(), await mailbox.list()]).toMatchObject([[{ path: 'ORDERS_1' }], [{ path: 'ORDERS_1' }]]);
  expect(spy).toHaveBeenCalledTimes(3);
});

test('a prefix stands for a folder', async () => {
  await Promise.all([here.put('in/a', ''), here.put('invoices/b', '')]);
  const files = await (await here.mailbox({ prefix: `${here.settings.prefix}in`, recursive: true })).list();
  expect(files.map(({ path }) => path)).toEqual(['a']);
});

test('an upload in parts replaces no object that came meanwhile, and is aborted', async () => {
  const bucket = here.closeLater(new Bucket(here.settings));
  async function* content() {
    yield Buffer.alloc(9_000_000);
    await here.put('a', 'theirs');
  }
  await expect(upload(bucket, `${bucket.prefix}a`, { content: content(), onlyNew: true })).rejects.toMatchObject({
    status: 412,
  });
  expect(await here.contents()).toEqual({ a: 'theirs' });
  const open = await here.server.client.send(
    new ListMultipartUploadsCommand({ Bucket: bucket.name, Prefix: `${bucket.prefix}a` }),
  );
  expect(open.Uploads).toBeUndefined();
});

test('uploads that run together hold few parts between them', async () => {
  const bucket = here.closeLater(new Bucket(here.settings));
  const whole = randomBytes(16_000_000);
  const { send } = S3Client.prototype as { send };
  let [underWay, most] = [0, 0];
  jest.spyOn(S3Client.prototype, 'send').mockImplementation(function (command, options) {
    if (!(command instanceof UploadPartCommand)) return send.call(this, command, options);
    most = Math.max(most, ++underWay);
    return send.call(this, command, options).finally(() => underWay--);
  });
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  await mapOverlapped(names, names.length, (name) =>
    upload(bucket, bucket.prefix + name, { content: Readable.from([whole]), sizeBytes: whole.length }),
  );
  expect(most).toBeLessThanOrEqual(names.length + 3);
  for (const name of names) expect((await here.get(name)).equals(whole)).toBe(true);
});

test('a server that goes dark times out, before and within an answer', async () => {
  await here.put('a', Buffer.alloc(40_000_000));
  const bucket = here.closeLater(new Bucket(here.settings, 600));
  // On a busy machine, even a server that answers may miss so short a timeout.
  const body = await until('the first bytes', async () => {
    const begun = bucket.read(`${bucket.prefix}a`, 40_000_000, {});
    await begun.next();
    return begun;
  });
  here.proxy.goDark();
  await expect(buffer(body)).rejects.toThrow('Cannot read');
  await expect(bucket.head('a')).rejects.toThrow(/timed out/);
});

test('a bucket with Object Lock gets a checksum with each write and part, once it has refused a long one', async () => {
  const { client } = here.server;
  const Rule = { DefaultRetention: { Mode: 'GOVERNANCE', Days: 1 } };
  await client.send(new CreateBucketCommand({ Bucket: 'locked', ObjectLockEnabledForBucket: true }));
  await client.send(
    new PutObjectLockConfigurationCommand({
      Bucket: 'locked',
      ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled', Rule },
    }),
  );
  const { send } = S3Client.prototype as { send };
  const invalid = Object.assign(new Error('Content-MD5 OR x-amz-checksum- HTTP header is required'), {
    $metadata: { httpStatusCode: 400 },
  });
  let refusal: Error = invalid;
  let refused = 0;
  // MinIO verifies a checksum, but unlike AWS does not insist on one.
  jest.spyOn(S3Client.prototype, 'send').mockImplementation(function (command, options) {
    const { Body, ContentMD5 } = command.input as { Body; ContentMD5 };
    if (!Body || ContentMD5 === hash('md5', Body, 'base64')) return send.call(this, command, options);
    refused++;
    return Promise.reject(refusal);
  });
  const locked = () => here.closeLater(new Bucket({ ...here.settings, bucket: 'locked' }));
  const [bucket, long] = [locked(), Buffer.alloc(5_300_000)];
  await upload(bucket, 'small', { content: Buffer.from('a') });
  expect(refused).toBe(0);
  await upload(bucket, 'parts', { content: Readable.from([long]), sizeBytes: long.length });
  await upload(bucket, 'whole', { content: long });
  expect(refused).toBe(1);
  refusal = Object.assign(new Error('write EPIPE'), { code: 'EPIPE' });
  await upload(locked(), 'cut', { content: long });
  expect(refused).toBe(2);
  for (const key of ['parts', 'whole', 'cut'])
    expect(await bucket.head(key)).toMatchObject({ ContentLength: long.length, ObjectLockMode: 'GOVERNANCE' });
});

describe('a tagged object', () => {
  const objectAt = (name) => ({ Bucket: here.settings.bucket, Key: here.settings.prefix + name });

  /** MinIO does not ask for tagging permissions, so `isDenied` stands for the policy of AWS. */
  async function archive(isDenied) {
    await here.server.client.send(new PutObjectCommand({ ...objectAt('a'), Body: 'text', Tagging: 'scan=clean' }));
    const { send } = S3Client.prototype as { send };
    const denied = Object.assign(new Error('Access Denied'), {
      name: 'AccessDenied',
      $metadata: { httpStatusCode: 403 },
    });
    jest.spyOn(S3Client.prototype, 'send').mockImplementation(function (command, options) {
      return command instanceof CopyObjectCommand && isDenied(command.input)
        ? Promise.reject(denied)
        : send.call(this, command, options);
    });
    const mailbox = await here.mailbox();
    await mailbox.finish('claim', [{ file: (await mailbox.list())[0], readable: true }]);
    expect(await here.contents()).toEqual({ '.archive/a': 'text' });
    return (await here.server.client.send(new GetObjectTaggingCommand(objectAt('.archive/a')))).TagSet;
  }

  test('is archived with its tags', async () => {
    expect(await archive(() => false)).toEqual([{ Key: 'scan', Value: 'clean' }]);
  });

  test('is archived without them by an account that may not copy tags', async () => {
    expect(await archive(({ TaggingDirective }) => TaggingDirective !== 'REPLACE')).toEqual([]);
  });

  test('stays if every copy is denied, and the error names the permissions', async () => {
    await expect(archive(() => true)).rejects.toThrow(/AccessDenied.*s3:PutObject.*s3:GetObjectTagging/);
    expect(await here.contents()).toEqual({ a: 'text' });
  });
});

describe('through a proxy', () => {
  let proxy;
  beforeEach(async () => (proxy = await startForwardProxy({ login: 'me:hush' })));
  afterEach(() => proxy.stop());

  function bucketAt(origin, login = 'me:hush') {
    const address = `${login}@${proxy.host}`;
    jest.replaceProperty(process, 'env', withProxies({ HTTP_PROXY: address, HTTPS_PROXY: address }));
    return here.closeLater(new Bucket({ ...here.settings, endpoint: `${origin}:${here.server.port}` }));
  }

  test('objects are written, listed and read', async () => {
    const bucket = bucketAt('http://s3.test');
    const [key, content] = [`${bucket.prefix}a b+ü`, randomBytes(3_000_000)];
    await upload(bucket, key, { content });
    expect((await bucket.list(bucket.prefix, false).next()).value).toMatchObject([{ key }]);
    expect((await buffer(bucket.read(key, content.length, {}))).equals(content)).toBe(true);
    expect(proxy.seen.map((line) => line.split(' ')[0])).toEqual(['PUT', 'GET', 'GET']);
  });

  test('TLS is spoken in a tunnel', async () => {
    await expect(bucketAt('https://s3.test').head('a')).rejects.toThrow('start endpoint with http://');
    expect(proxy.seen[0]).toBe(`CONNECT s3.test:${here.server.port}`);
  });

  test.each([
    ['http://s3.test', 'me:wrong', /the proxy .* answered 407/],
    ['https://s3.test', 'me:wrong', /the proxy .* answered 407/],
    ['http://s3.invalid', 'me:hush', /through the proxy .*403/s],
    ['https://s3.invalid', 'me:hush', /the proxy .* answered 403/],
  ])('a refusal of %s for %s is named, without the password', async (origin, login, cause) => {
    const { message } = await bucketAt(origin, login)
      .list('', false)
      .next()
      .catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).not.toMatch(new RegExp(`wrong|hush|${btoa(login)}`));
  });
});

describe('under a name that others may have', () => {
  const sealed = (id, body = 'same', acceptedMs = 1) => ({ ...delivery(id, body), acceptedMs });
  const send = async (one, journal = new MemoryJournal()) =>
    (await (await here.sender({ name: '{filename}' })).send([one], journal.sending()))[0].kind;

  test('a batch that is sealed again after a restore knows its object, and no equal batch takes that for its own', async () => {
    expect([await send(sealed('a')), await send(sealed('twin'))]).toEqual(['delivered', 'failed']);
    here.records = memoryRecords();
    const journal = new MemoryJournal();
    expect(await send(sealed('b'), journal)).toBe('delivered');
    expect(await send({ ...sealed('b'), attempt: 2 }, journal)).toBe('delivered');
    expect(await send(sealed('twin'))).toBe('failed');
  });

  test('an object with other bytes or of another message is not its own', async () => {
    await send(sealed('a'));
    here.records = memoryRecords();
    expect([await send(sealed('b', 'else')), await send(sealed('c', 'same', 2))]).toEqual(['failed', 'failed']);
  });
});
