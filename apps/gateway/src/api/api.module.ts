import { Module } from '@nestjs/common';
import { AccessGuard } from './access-guard';
import { BatchesController } from './batches.controller';
import { ContentController } from './content.controller';
import { DeadController } from './dead.controller';
import { HistoryController } from './history.controller';
import { ProcessesController } from './processes.controller';
import { RemovedController } from './removed.controller';
import { RoutesController } from './routes.controller';
import { ServedRoutes } from './served-routes';
import { SessionController } from './session.controller';
import { TraceController } from './trace.controller';

@Module({
  controllers: [
    RoutesController,
    HistoryController,
    RemovedController,
    ProcessesController,
    TraceController,
    ContentController,
    BatchesController,
    DeadController,
    SessionController,
  ],
  providers: [ServedRoutes, AccessGuard],
})
export class ApiModule {}
