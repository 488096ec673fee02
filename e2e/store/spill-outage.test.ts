import { mailboxSystem, place } from '../support/places';

test('run --once gives up on a file that the spill cannot take, and the next run delivers it', async () => {
  const [box, lake] = [await place('folder'), await place('s3')];
  const { s3 } = lake.at('spill');
  const mill = await mailboxSystem(box, {
    source: { settle: '0s' },
    route: { read: { format: 'raw' } },
    to: { batch: undefined },
    top: { store: { spill: { s3: { ...s3, bucket: '${SPILL_BUCKET}' } } } },
  });
  Object.assign(mill.env, lake.env, { SPILL_BUCKET: 'absent' });
  await box.put('in/a', 'x'.repeat(3_000_000));
  expect(await mill.run('run', '--once')).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/1 message left queued.*absent.*NoSuchBucket/s),
  });
  mill.env.SPILL_BUCKET = s3.bucket;
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect(mill.list('out')).toHaveLength(1);
  expect(await box.all('in')).toEqual(['.archive/a']);
});
