/** The actions among a route's events, oldest first and without their times, straight from the store. */
export async function actionsOn(site, route) {
  const entries = await site.server.call('XRANGE', `millrace:{${route}}:events`, '-', '+');
  return entries
    .map(([, [, text]]) => JSON.parse(text))
    .filter(({ actor }) => actor)
    .map(({ atMs, ...event }) => event);
}
