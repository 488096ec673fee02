import { switchRoute } from '../remote/switches';

const usage = {
  name: 'retry',
  description: "Tries a route's failed deliveries now, in place of waiting for their next attempt.",
};

export async function main(args: string[]): Promise<number> {
  await switchRoute(usage, args, (route) => `The waiting batches of ${route} are being tried.`);
  return 0;
}
