import { z } from 'zod';
import { tableSettings } from '#formats';
import { duration, name, size, text } from '#settings';
import { notify } from './notify';
import { route } from './route';
import { server } from './server';
import { store } from './store';

/** Every setting of a configuration file. Types, validation, the JSON Schema and the reference page come from this. */
export const configFile = z.strictObject({
  include: z
    .union([text, z.array(text)])
    .optional()
    .describe(
      'More files of settings, or patterns such as `routes/*.yaml`. Relative paths in them start at this file.',
    ),
  tables: z.record(name, tableSettings).optional().describe('Tables by name, for `each` and `$table`.'),
  store: store.prefault({}).describe('Where all state is kept.'),
  server: server.prefault({}).describe('The HTTP server, and who may use it.'),
  notify: notify.prefault({}).describe('The channels that are told of trouble, by name. Each has `webhook` or `mail`.'),
  retention: z
    .strictObject({
      trace: duration.prefault('7d').describe('How long delivered work can be traced.'),
      payload: duration.prefault('1d').describe('How long delivered work can be replayed.'),
      disk: size.prefault('2GiB').describe('The most replay history that each route keeps in the spill.'),
    })
    .prefault({})
    .describe('History. Undelivered work, dead letters and unexpired duplicate checks are never purged.'),
  routes: z
    .record(name, route)
    .refine((routes) => Object.keys(routes).length > 0, 'needs at least one route')
    .describe('The routes, by name.'),
});
