/** The claims that splitters have at this moment, as one text that changes whenever one is taken over. */
async function splitterClaims(server) {
  const keys = await server.call('KEYS', '*}:intake:*');
  const intakes = keys.length > 0 ? await server.call('MGET', ...keys) : [];
  return intakes
    .flatMap((text) => JSON.parse(text ?? '{}').token ?? [])
    .sort()
    .join();
}

/** Ends every job's lock, which spares a test the seconds in which BullMQ waits for a dead worker. */
async function expireLocks(server) {
  for (const key of await server.call('KEYS', '*}:q:*:lock')) await server.call('DEL', key);
}

module.exports = { expireLocks, splitterClaims };
