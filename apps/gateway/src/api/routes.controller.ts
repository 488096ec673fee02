import { Controller, Get, Param } from '@nestjs/common';
import { HttpProblem, Runtime } from '#runtime';
import type { RouteStatus } from '#store';

@Controller('api/routes')
export class RoutesController {
  constructor(private readonly runtime: Runtime) {}

  @Get()
  all(): Promise<RouteStatus[]> {
    return Promise.all(this.runtime.store.routes.map((route) => route.status(AbortSignal.timeout(5000))));
  }

  @Get(':route')
  one(@Param('route') name: string): Promise<RouteStatus> {
    const route = this.runtime.store.route(name);
    if (!route) throw new HttpProblem(404, 'No route has this name.');
    return route.status(AbortSignal.timeout(5000));
  }
}
