import { Controller, Get, Header, UseGuards } from '@nestjs/common';
import { Store } from '#store';
import { FrontHandler } from '../front-handler';
import { MetricsGuard } from './metrics-guard';

@Controller()
@UseGuards(MetricsGuard)
export class MetricsController {
  private underWay?: Promise<string>;

  constructor(
    private readonly store: Store,
    private readonly front: FrontHandler,
  ) {}

  /** Callers may need no token, so those that come at once share one reading of the store. */
  @Get('metrics')
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  metrics(): Promise<string> {
    const { scrape } = require('./scrape') as typeof import('./scrape');
    return (this.underWay ??= scrape(this.store, !!this.front.handle).finally(() => (this.underWay = undefined)));
  }
}
