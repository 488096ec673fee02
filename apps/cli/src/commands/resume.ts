import { switchRoute } from '../remote/switches';

const usage = { name: 'resume', description: "Restarts a paused route's deliveries." };

export async function main(args: string[]): Promise<number> {
  await switchRoute(usage, args, (route) => `${route} delivers again.`);
  return 0;
}
