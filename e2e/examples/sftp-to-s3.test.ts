import fs from 'node:fs';
import { join } from 'node:path';
import { place } from '../support/places';
import { system } from '../support/system';

const example = join(__dirname, '../../examples/sftp-to-s3');

test("the example passes partners' files on to a bucket, and replaces none", async () => {
  const [sftp, { server: s3 }, mill] = [await place('sftp'), await place('s3'), await system({}, { server: null })];
  const { host, port, user, privateKey, hostKey } = sftp.server.settings;
  Object.assign(mill.env, s3.env, {
    SFTP_HOST: host,
    SFTP_PORT: port,
    SFTP_USER: user,
    SFTP_KEY_FILE: privateKey,
    SFTP_HOST_KEY: hostKey,
    SFTP_ROOT: sftp.root,
    S3_BUCKET: s3.settings.bucket,
    S3_ENDPOINT: s3.settings.endpoint,
  });
  const send = async () => {
    fs.cpSync(join(example, 'samples'), sftp.root, { recursive: true });
    const result = await mill.run(
      'run',
      '--once',
      '--config',
      join(example, 'millrace.yaml'),
      '--data',
      mill.path('data'),
    );
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('2 items delivered') });
    return s3.keys();
  };

  const paths = ['boltsupply/stock.csv', 'valveworks/invoices/90001.csv'];
  expect(await send()).toEqual(paths.map((path) => `incoming/${path}`));
  for (const path of paths)
    expect(await s3.get(`incoming/${path}`)).toEqual(fs.readFileSync(join(example, 'samples', path)));
  expect(await send()).toHaveLength(4);
  expect(await sftp.visible('.')).toEqual([]);
});
