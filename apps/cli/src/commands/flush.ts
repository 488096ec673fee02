import type { Api } from '#gateway';
import { switchRoute } from '../remote/switches';

const usage = {
  name: 'flush',
  description: "Seals a route's open batches, once what it has accepted so far has joined them.",
};

export async function main(args: string[]): Promise<number> {
  const { complete } = await switchRoute<Api.Flushed>(usage, args, (route, flushed) =>
    flushed.complete
      ? `The open batches of ${route} are sealed.`
      : `${route} is flushed, but not all that it had accepted is sealed yet. See "millrace status ${route}".`,
  );
  return complete ? 0 : 3;
}
