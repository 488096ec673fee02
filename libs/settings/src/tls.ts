import { z } from 'zod';
import { missingFiles, withPaths } from './local-files';
import { fault, type Problem, type SettingPath } from './problem';
import { localPath } from './scalars';

export const tls = z.strictObject({
  ca: localPath.optional().describe('A PEM file of the certificate authorities to trust.'),
  cert: localPath.optional().describe('A PEM file with the client certificate.'),
  key: localPath.optional().describe("A PEM file with that certificate's private key."),
});

export function withTlsPaths<T extends { tls?: object }>(settings: T, folder: string): T {
  return settings.tls ? { ...settings, tls: withPaths(settings.tls, folder, 'ca', 'cert', 'key') } : settings;
}

export function* tlsProblems(files: z.output<typeof tls> | undefined, at: SettingPath): Iterable<Problem> {
  if (!files) return;
  if (!files.cert !== !files.key) yield fault(at, 'needs both cert and key for a client certificate.');
  yield* missingFiles(files, at);
}
