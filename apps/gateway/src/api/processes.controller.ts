import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { Call } from './calls';
import { processesOf } from './processes';
import * as api from './schemas';
import { ServedRoutes } from './served-routes';

@Controller()
export class ProcessesController {
  constructor(private readonly served: ServedRoutes) {}

  @Call({
    method: 'get',
    path: '/api/processes',
    summary: 'The live processes, with their roles and routes',
    response: z.array(api.Process),
  })
  all(): Promise<api.Process[]> {
    return processesOf(this.served.all());
  }
}
