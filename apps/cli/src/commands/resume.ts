import { switchDelivery } from '../remote/pausing';

const usage = { name: 'resume', description: "Restarts a paused route's deliveries." };

export async function main(args: string[]): Promise<number> {
  await switchDelivery(usage, args, (subject) => `${subject} delivers again.`);
  return 0;
}
