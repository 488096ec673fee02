import { system } from './system';

/** An installation whose processes also have the transport and the wrapper of testing/example-parts. */
export async function withExampleParts(config) {
  const site = await system(config);
  site.env.NODE_OPTIONS = `--require ${JSON.stringify(require.resolve('../../testing/example-parts/register'))}`;
  return site;
}
