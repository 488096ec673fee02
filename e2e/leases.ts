/** Ages every lease, which spares the test the seconds in which the store waits for a dead worker. */
export async function expireLeases({ server }) {
  for (const key of await server.call('KEYS', '*:leases')) {
    for (const token of await server.call('ZRANGE', key, 0, -1)) await server.call('ZADD', key, 'XX', 0, token);
  }
}
