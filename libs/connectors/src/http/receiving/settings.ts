import { z } from 'zod';
import { size, token } from '#settings';
import type { Source } from '../../connector';
import { sourceName } from '../../source-name';

export const PATH_PREFIX = '/in/';
/** A route has one http source, so its partition needs no name. */
export const PARTITION = '';
export const NOT_FOUND = 'No route with an http source has this name here.';

export const sourceSettings = z
  .strictObject({
    name: sourceName,
    token: token.optional().describe('Callers must send it as `Authorization: Bearer`.'),
    public: z.boolean().default(false).describe('Lets callers in without a token on a host other than loopback.'),
    maxBytes: size.prefault('20MiB').describe('The largest body, before and after decompression.'),
  })
  .describe('Opens `POST /in/<route>`. A route can have one.');

export type HttpSource = z.output<typeof sourceSettings> & Source;
