// Bare Fastify: parses the body and answers 202. It stores nothing.
const fastify = require('fastify');

let messages = 0;

/** Gives the URL at which `handler` answers. */
async function serve(handler) {
  return `${await fastify().post('/in/orders', handler).listen({ host: '127.0.0.1', port: 0 })}/in/orders`;
}

module.exports = {
  serve,
  listen: () => serve((_request, reply) => void reply.code(202).send({ id: String(++messages) })),
  drain: () => messages,
};
