import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { Call } from './calls';
import { openApiDocument } from './openapi';

@Controller()
export class OpenApiController {
  private document?: object;

  @Call({ method: 'get', path: '/api/openapi.json', summary: 'This description', response: z.looseObject({}) })
  openApi(): object {
    return (this.document ??= openApiDocument());
  }
}
