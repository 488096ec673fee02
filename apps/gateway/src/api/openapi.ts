import { z } from 'zod';
import { PROBLEM_TYPE } from '#http';
import { calls, type CallSpec } from './calls';
import * as schemas from './schemas';

const names = new Map<z.ZodType, string>(Object.entries(schemas).map(([name, schema]) => [schema, name]));

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}

function content(schema: z.ZodType | undefined, type = 'application/json'): object {
  if (!schema) return { 'application/octet-stream': {} };
  const name = names.get(schema);
  return { [type]: { schema: name ? { $ref: `#/components/schemas/${name}` } : jsonSchema(schema) } };
}

function problem(description: string): object {
  return { description, content: content(schemas.Problem, PROBLEM_TYPE) };
}

function text(name: string, place: 'path' | 'query' | 'header', description?: string): object {
  return { name, in: place, required: place === 'path', description, schema: { type: 'string' } };
}

function operation({ path, summary, query, body, response }: CallSpec): object {
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  return {
    summary,
    parameters: [
      ...[...path.matchAll(/:(\w+)/g)].map(([, name = '']) => text(name, 'path')),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: body && { required: !body.safeParse(undefined).success, content: content(body) },
    responses: { 200: { description: 'Done.', content: content(response) }, default: problem('An error.') },
  };
}

/** These are answered ahead of the controllers, and their bodies are in the route's own format. */
function intakePaths(): Record<string, Record<string, object>> {
  const security = [{ routeToken: [] }, { routePassword: [] }, {}];
  const reply = { description: "The reply destination's answer.", content: content(z.unknown()) };
  const accepted = (description: string) => ({ description, content: content(schemas.Accepted) });
  const post = {
    summary: 'Send a message',
    security,
    parameters: [
      text('route', 'path'),
      text('Idempotency-Key', 'header', "For 24 hours, a repeat gets the first message's id or reply."),
      text('Content-Encoding', 'header', 'gzip'),
      text('Prefer', 'header', 'respond-async: a reply route answers 202, with the Location of the reply.'),
    ],
    requestBody: {
      required: true,
      description: "Read by the route's format, whatever its type. Of multipart/form-data, each file is a message.",
      content: { '*/*': {} },
    },
    responses: {
      200: reply,
      202: accepted('The store has it on disk. A source with the answer setting sends that instead.'),
      413: problem('It is larger than maxBytes.'),
      422: problem('The Idempotency-Key was used for another body, or the request became a dead letter.'),
      429: problem('A limit is met. Obey Retry-After.'),
      502: problem("The receiver's answer could not be used."),
      503: problem('The store is away.'),
      504: problem('No reply came in time. "state" is cancelled or unknown.'),
      default: problem('Another error.'),
    },
  };
  const get = {
    summary: 'Fetch the reply to an earlier request',
    security,
    parameters: [
      text('route', 'path'),
      text('id', 'path'),
      text('ticket', 'query', 'On a route without token or basic: from the Location.'),
    ],
    responses: {
      200: reply,
      202: accepted('There is no reply yet.'),
      404: problem('No reply is kept under this id.'),
      410: problem('The request was cancelled.'),
      default: problem('The request failed.'),
    },
  };
  return { '/in/{route}': { post }, '/in/{route}/{id}': { get } };
}

export function openApiDocument(): object {
  const paths = intakePaths();
  for (const call of calls) (paths[call.path.replace(/:(\w+)/g, '{$1}')] ??= {})[call.method] = operation(call);
  const used = new Set([schemas.Problem, schemas.Accepted, ...calls.flatMap(({ body, response }) => [body, response])]);
  const bearer = (description: string) => ({ type: 'http', scheme: 'bearer', description });
  return {
    openapi: '3.1.0',
    info: { title: 'Millrace', version: (require('#package') as { version: string }).version },
    security: [{ serverToken: [] }],
    paths,
    components: {
      securitySchemes: {
        serverToken: bearer('server.token, or a token of server.users. Any call but a GET needs an operator'),
        routeToken: bearer("The token of the route's http source"),
        routePassword: { type: 'http', scheme: 'basic', description: "The basic setting of the route's http source" },
      },
      schemas: Object.fromEntries(
        [...names].flatMap(([schema, name]) => (used.has(schema) ? [[name, jsonSchema(schema)]] : [])),
      ),
    },
  };
}
