import { fault, withTlsPaths } from '#settings';
import type { Connector } from '../connector';
import {
  isProtected,
  NOT_FOUND,
  PATH_PREFIX,
  sourceProblems,
  sourceSettings,
  type HttpSource,
} from './receiving/settings';
import { targetProblems, targetSettings, type HttpTarget } from './sending/settings';

export const http: Connector = {
  kind: 'http',
  resolve: withTlsPaths,
  push: {
    settings: sourceSettings,
    check: sourceProblems,
    canReply: true,
    *checkWithReply({ answer }: HttpSource, at) {
      if (answer) yield fault([...at, 'answer'], "is never sent, since callers get the route's reply. Remove one.");
    },
    whyOnlyOne: (route) => `there is only one ${PATH_PREFIX}${route}`,
    paths: { prefix: PATH_PREFIX, notFound: NOT_FOUND },
    describe: (_, route) => PATH_PREFIX + route,
    exposure: (source: HttpSource, route) =>
      isProtected(source) || source.public
        ? undefined
        : `give the http source of route ${route} a token, basic or hmac, or public: true`,
    open: async (source: HttpSource, context) =>
      new (await import('./receiving/endpoint.js')).HttpEndpoint(source, context),
  },
  target: {
    settings: targetSettings,
    check: targetProblems,
    traits: ({ url, method, params, results }: HttpTarget) => ({
      canRefuse: true,
      responds: true,
      results,
      params: params && { expressions: params, template: url },
      postsTo: method === 'POST' ? url : undefined,
    }),
    // Only the origin, since webhooks carry their secret in the path or query.
    describe: ({ url }: HttpTarget) => URL.parse(url)?.origin ?? '',
    async open(target: HttpTarget, { concurrency, records }) {
      const { ResumingSender } = await import('../sending/resuming-sender.js');
      const { createHttpSender } = await import('./sending/sender.js');
      return new ResumingSender(createHttpSender(target, { concurrency }), records);
    },
  },
};
