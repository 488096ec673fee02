import { Controller, Get } from '@nestjs/common';
import { HttpProblem, storeAway } from './problem';
import { Runtime } from './runtime';

@Controller()
export class HealthController {
  constructor(private readonly runtime: Runtime) {}

  /** A restart would not bring back a store that is away, so this does not look at it. */
  @Get('healthz')
  health(): { status: string } {
    return { status: 'ok' };
  }

  @Get('readyz')
  readiness(): { status: string } {
    if (this.runtime.closing) throw new HttpProblem(503, 'This process is shutting down.');
    if (!this.runtime.ready) throw storeAway(this.runtime.store.connection);
    return { status: 'ready' };
  }
}
