// The AWS SDK alone.
const fs = require('node:fs');
const path = require('node:path');
const { pipeline } = require('node:stream/promises');
const sdk = require('@aws-sdk/client-s3');
const { transfers } = require('./transfers');

module.exports = transfers(({ bucket: Bucket, region, endpoint }) => {
  const client = new sdk.S3Client({ region, endpoint, forcePathStyle: true });
  const send = (command, input) => client.send(new sdk[`${command}Command`]({ Bucket, ...input }));
  return {
    async list() {
      const names = [];
      for await (const { Contents = [] } of sdk.paginateListObjectsV2({ client }, { Bucket, Prefix: 'in/' })) {
        names.push(...Contents.map(({ Key }) => path.basename(Key)));
      }
      return names;
    },
    download: async (name, file) =>
      pipeline((await send('GetObject', { Key: `in/${name}` })).Body, fs.createWriteStream(file)),
    async archive(name) {
      await send('CopyObject', { CopySource: `${Bucket}/in/${name}`, Key: `archive/${name}` });
      await send('DeleteObject', { Key: `in/${name}` });
    },
    upload(file, name) {
      const { size } = fs.statSync(file);
      const Body = size < 2 ** 20 ? fs.readFileSync(file) : fs.createReadStream(file);
      return send('PutObject', { Key: `out/${name}`, Body, ContentLength: size });
    },
  };
});
