import { Controller, Get } from '@nestjs/common';
import { HttpProblem, storeAway } from '#http';
import { Store } from '#store';
import { Lifecycle } from './lifecycle';

@Controller()
export class HealthController {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: Store,
  ) {}

  /** A restart would not bring back a store that is away, so this does not look at it. */
  @Get('healthz')
  health(): { status: string } {
    return { status: 'ok' };
  }

  @Get('readyz')
  readiness(): { status: string } {
    if (this.lifecycle.closing) throw new HttpProblem(503, 'This process is shutting down.');
    if (!this.lifecycle.ready) throw storeAway(this.store.connection);
    return { status: 'ready' };
  }
}
