import { Module } from '@nestjs/common';
import { BatchesController } from './batches.controller';
import { DeadController } from './dead.controller';
import { Desks } from './desks';
import { Gate } from './gate';
import { RemovedController } from './removed.controller';
import { RoutesController } from './routes.controller';
import { SessionController } from './session.controller';
import { TraceController } from './trace.controller';

@Module({
  controllers: [
    RoutesController,
    RemovedController,
    TraceController,
    BatchesController,
    DeadController,
    SessionController,
  ],
  providers: [Desks, Gate],
})
export class ApiModule {}
