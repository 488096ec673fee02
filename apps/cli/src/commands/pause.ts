import { switchRoute } from '../remote/switches';

const usage = {
  name: 'pause',
  description: "Stops a route's deliveries. It goes on taking messages, up to its backlog limit.",
};

export async function main(args: string[]): Promise<number> {
  await switchRoute(usage, args, (route) => `${route} is paused. Deliveries that are under way will finish.`);
  return 0;
}
