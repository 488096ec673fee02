import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import { fastify, type FastifyInstance } from 'fastify';
import { queueNames, type Store } from '#store';
import { pageHeaders } from './policy';

const PATH = '/queues';
const OUTSIDE_LINK = /<link href="https:[^>]*>/g;
/** The console announces a sign-out on this channel. */
const FOLLOW_SIGN_OUT = "new BroadcastChannel('millrace-sign-out').onmessage = () => location.replace('/');";

/** bull-board, on a Fastify of its own that listens nowhere, since a running one takes no more routes. */
export async function queueBoard(store: Store): Promise<FastifyInstance> {
  const serverAdapter = new FastifyAdapter().setBasePath(PATH);
  const queues = store.routes.flatMap(({ route, jobs }) =>
    queueNames(route).map((name) => new BullMQAdapter(jobs.queue(name), { readOnlyMode: true, delimiter: '.' })),
  );
  const uiConfig = { boardTitle: 'Millrace queues', miscLinks: [{ text: 'Console', url: '/' }] };
  createBullBoard({ queues, serverAdapter, options: { uiConfig } });

  const board = fastify();
  const headers = pageHeaders("'self' 'unsafe-inline'", "'self' data:", "'self'");
  board.addHook('onSend', async (_request, reply, payload) => {
    void reply.headers(headers);
    const isPage = String(reply.getHeader('content-type')).startsWith('text/html');
    if (!isPage || typeof payload !== 'string') return payload;
    // Its page asks Google for fonts.
    return payload.replace(OUTSIDE_LINK, '').replace('</head>', '<script src="sign-out.js"></script></head>');
  });
  board.get(`${PATH}/sign-out.js`, (_request, reply) => reply.type('text/javascript').send(FOLLOW_SIGN_OUT));
  await board.register(serverAdapter.registerPlugin(), { prefix: PATH });
  await board.ready();
  return board;
}
