const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const sdk = require('@aws-sdk/client-s3');
const { reservePort } = require('./ports');
const { program } = require('./programs');
const { startServerProcess } = require('./server-process');

/**
 * A real MinIO server on loopback, with one empty bucket.
 *
 * `settings` are those of an `s3` source, destination or spill, without `prefix`. `env` holds the variables that give
 * a process its credentials. `put`, `get`, `remove` and `keys` act on the bucket as a partner would.
 */
async function startS3Server({ port, bucket = 'millrace' } = {}) {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  port ??= await reservePort();
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-s3-'));
  const credentials = { accessKeyId: 'millrace', secretAccessKey: randomBytes(16).toString('hex') };
  const place = { endpoint: `http://127.0.0.1:${port}`, region: 'us-east-1' };
  const client = new sdk.S3Client({ ...place, credentials, forcePathStyle: true, maxAttempts: 1 });
  const send = (command, input) => client.send(new sdk[`${command}Command`]({ Bucket: bucket, ...input }));
  const args = ['server', `${home}/data`, '--quiet', '--address', `127.0.0.1:${port}`, '--certs-dir', `${home}/certs`];
  const stop = await startServerProcess(program('minio'), args, {
    env: {
      HOME: home,
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
    },
    isReady: () => send('CreateBucket').catch(() => false),
  });
  return {
    port,
    client,
    settings: { bucket, ...place },
    env: {
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_REGION: place.region,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    put: (Key, content) => send('PutObject', { Key, Body: Buffer.from(content) }),
    get: async (Key) => Buffer.from(await (await send('GetObject', { Key })).Body.transformToByteArray()),
    remove: (Key) => send('DeleteObject', { Key }),
    async keys(Prefix = '') {
      const keys = [];
      for await (const page of sdk.paginateListObjectsV2({ client }, { Bucket: bucket, Prefix })) {
        keys.push(...(page.Contents ?? []).map(({ Key }) => Key));
      }
      return keys;
    },
    async stop() {
      client.destroy();
      await stop();
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

module.exports = { startS3Server };
