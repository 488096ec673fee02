import { CopyObjectCommand, type CopyObjectCommandInput } from '@aws-sdk/client-s3';
import { type Bucket, hasStatus } from './bucket';

const NEEDS =
  '. A copy needs s3:GetObject and s3:PutObject, and for an object with tags perhaps s3:GetObjectTagging and s3:PutObjectTagging';

/**
 * Copies an object that has this ETag to a new key, with its tags if the account may copy those. Gives the copy's ETag.
 * Fails with status 412 if the object has another, or the key is in use and the server checks that.
 */
export async function copyObject(bucket: Bucket, from: string, etag: string, to: string): Promise<string | undefined> {
  const CopySource = `${bucket.name}/${from.split('/').map(encodeURIComponent).join('/')}`;
  const send = (input: Partial<CopyObjectCommandInput>) =>
    bucket.request('write', to, (client, object) =>
      client.send(new CopyObjectCommand({ ...object, CopySource, CopySourceIfMatch: etag, ...input })),
    );
  const copy = (TaggingDirective?: 'REPLACE') =>
    send({ TaggingDirective, IfNoneMatch: '*' }).catch((error: unknown) => {
      if (!hasStatus(error, 501)) throw error;
      return send({ TaggingDirective });
    });
  const { CopyObjectResult } = await copy().catch((denial: unknown) => {
    if (!hasStatus(denial, 403) || denial.code !== 'AccessDenied') throw denial;
    // Some servers refuse the directive itself, so it is sent only now.
    return copy('REPLACE').catch((error: unknown) => {
      if (!hasStatus(error, 400, 403, 501)) throw error;
      denial.message += NEEDS;
      throw denial;
    });
  });
  return CopyObjectResult?.ETag;
}
