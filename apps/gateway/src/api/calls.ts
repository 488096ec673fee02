import {
  applyDecorators,
  createParamDecorator,
  Delete,
  Get,
  HttpCode,
  Post,
  SetMetadata,
  UseGuards,
  type CanActivate,
} from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { HttpProblem } from '#http';

/** One call of the API. Its handler is routed, its input validated and its OpenAPI entry made from this. */
export interface CallSpec {
  method: 'get' | 'post' | 'delete';
  /** With `:name` for a parameter. */
  path: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Absent where the answer is bytes. */
  response?: z.ZodType;
}

export const calls: CallSpec[] = [];

const SPEC = Symbol('call');
const ROUTERS = { get: Get, post: Post, delete: Delete };

/** An action that ignored an option would do more than was meant: `pause?destination=erp` would pause every destination. */
function refuseStrayOptions(spec: CallSpec): CanActivate {
  return {
    canActivate(context) {
      const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
      const [inQuery] = Object.keys(query as object);
      const [stray] = spec.body ? [] : Object.keys({ ...(query as object), ...(body as object) });
      if (stray !== undefined) throw new HttpProblem(400, `This call takes no options, and got "${stray}".`);
      if (inQuery !== undefined)
        throw new HttpProblem(
          400,
          `This call takes no query, and got "${inQuery}". Send its options in the JSON body.`,
        );
      return true;
    },
  };
}

export function Call(spec: CallSpec): MethodDecorator {
  calls.push(spec);
  const guards = spec.method === 'post' ? [refuseStrayOptions(spec)] : [];
  return applyDecorators(ROUTERS[spec.method](spec.path), HttpCode(200), SetMetadata(SPEC, spec), UseGuards(...guards));
}

/** Names the forms that a union takes, where zod would only say that none fits. */
function explain(schema: z.ZodType, { issues }: z.ZodError): string {
  const [issue] = issues;
  if (issue?.code !== 'invalid_union' || !(schema instanceof z.ZodUnion))
    return `${issue?.path.length ? `"${issue.path.join('.')}": ` : ''}${issue?.message}`;
  const forms = (schema.options as z.ZodObject[]).map(({ shape }) => `{ ${Object.keys(shape).join(', ')} }`);
  return `send JSON of the form ${forms.join(' or ')}`;
}

export function validated<Schema extends z.ZodType>(schema: Schema, value: unknown, part: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new HttpProblem(400, `The ${part} is not valid: ${explain(schema, result.error)}.`);
}

/** A parameter without a value, as a form or a script's unset variable gives it, counts as left out. */
function withoutEmpty(query: unknown): object {
  return Object.fromEntries(Object.entries(query as object).filter(([, value]) => value !== ''));
}

/** The request's query or body, as its call's schema gives it. */
export const Valid = createParamDecorator<'query' | 'body'>((part, context) => {
  const spec = Reflect.getMetadata(SPEC, context.getHandler()) as CallSpec;
  const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
  return validated(spec[part] as z.ZodType, part === 'query' ? withoutEmpty(query) : body, part);
});
