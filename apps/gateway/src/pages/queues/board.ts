import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import { fastify, type FastifyInstance } from 'fastify';
import { queueNames, type QueueName, type RouteStore } from '#store';
import { pageHeaders } from '../policy';
import { SESSION_SCRIPT } from './session-script';
import { boardTexts, descriptionOf, LANGUAGE, TEXTS_PATH } from './wording';

const PATH = '/queues';
const OUTSIDE_LINK = /<link href="https:[^>]*>/g;

class QueueView extends BullMQAdapter {
  override readonly allowCompletedRetries = false;

  constructor({ jobs }: RouteStore, name: QueueName, mayAct: boolean) {
    super(jobs.queue(name), {
      readOnlyMode: !mayAct || !name.startsWith('deliver.'),
      delimiter: '.',
      description: descriptionOf(name),
      externalJobUrl: ({ id, data }) => {
        const traced = (data as { ids?: string[] } | null)?.ids?.[0] ?? String(id);
        return { displayText: 'Trace', href: `/#/trace/${encodeURIComponent(traced)}` };
      },
    });
  }

  override getJobStatuses() {
    return super.getJobStatuses().filter((status) => status !== 'prioritized');
  }
}

/** bull-board, on a Fastify of its own that listens nowhere, since a running one takes no more routes. */
export async function queueBoard(routes: RouteStore[], mayAct: boolean): Promise<FastifyInstance> {
  const serverAdapter = new FastifyAdapter().setBasePath(PATH);
  const queues = routes.flatMap((part) => queueNames(part.route).map((name) => new QueueView(part, name, mayAct)));
  const uiConfig = {
    boardTitle: 'Millrace queues',
    miscLinks: [{ text: 'Console', url: '/' }],
    locale: { lng: LANGUAGE },
  };
  createBullBoard({ queues, serverAdapter, options: { uiConfig } });

  const board = fastify();
  const headers = pageHeaders("'self' 'unsafe-inline'", "'self' data:", "'self'");
  board.addHook('onSend', async (_request, reply, payload) => {
    void reply.headers(headers);
    const isPage = String(reply.getHeader('content-type')).startsWith('text/html');
    if (!isPage || typeof payload !== 'string') return payload;
    // Its page asks Google for fonts.
    return payload.replace(OUTSIDE_LINK, '').replace('</head>', '<script src="static/session.js"></script></head>');
  });
  board.get(`${PATH}/static/session.js`, (_request, reply) => reply.type('text/javascript').send(SESSION_SCRIPT));
  board.get(`${PATH}/${TEXTS_PATH}`, (_request, reply) => reply.send(boardTexts()));
  await board.register(serverAdapter.registerPlugin(), { prefix: PATH });
  await board.ready();
  return board;
}
