import { Module } from '@nestjs/common';
import { AcknowledgementsController } from './acknowledgements.controller';
import { BatchesController } from './batches.controller';
import { ContentController } from './content.controller';
import { DeadController } from './dead.controller';
import { EventsController } from './events.controller';
import { HistoryController } from './history.controller';
import { MessagesController } from './messages.controller';
import { ProcessesController } from './processes.controller';
import { OpenApiController } from './openapi.controller';
import { ReloadController } from './reload.controller';
import { RemovedController } from './removed.controller';
import { RouteAdmins } from './route-admins';
import { RoutesController } from './routes.controller';
import { ServedRoutes } from './served-routes';
import { TraceController } from './trace.controller';

@Module({
  controllers: [
    RoutesController,
    HistoryController,
    EventsController,
    RemovedController,
    ProcessesController,
    ReloadController,
    TraceController,
    MessagesController,
    ContentController,
    BatchesController,
    DeadController,
    AcknowledgementsController,
    OpenApiController,
  ],
  providers: [RouteAdmins, ServedRoutes],
  exports: [ServedRoutes],
})
export class ApiModule {}
