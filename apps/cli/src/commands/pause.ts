import { switchDelivery } from '../remote/pausing';

const usage = {
  name: 'pause',
  description: "Stops a route's deliveries. It goes on taking messages, up to its backlog limit.",
};

export async function main(args: string[]): Promise<number> {
  await switchDelivery(usage, args, (subject) => `${subject} is paused. Deliveries that are under way will finish.`);
  return 0;
}
