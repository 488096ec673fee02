import { Controller, Get, Header, Inject, UseGuards } from '@nestjs/common';
import type { Config } from '#config';
import { Store } from '#store';
import { FrontHandler } from '../front-handler';
import { CONFIG } from '../tokens';
import { MetricsGuard } from './metrics-guard';

@Controller()
@UseGuards(MetricsGuard)
export class MetricsController {
  private underWay?: Promise<string>;

  constructor(
    private readonly store: Store,
    private readonly front: FrontHandler,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  /** Callers may need no token, so those that come at once share one reading of the store. */
  @Get('metrics')
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  metrics(): Promise<string> {
    const { scrape } = require('./scrape') as typeof import('./scrape');
    return (this.underWay ??= scrape(this.store, Object.keys(this.config.notify), !!this.front.handle).finally(
      () => (this.underWay = undefined),
    ));
  }
}
