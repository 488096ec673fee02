import { Module } from '@nestjs/common';
import { RoutesController } from '../api/routes.controller';
import { ServedRoutes } from '../api/served-routes';
import { ConsoleController } from './console.controller';
import { QueueActionsController } from './queues/actions.controller';
import { QueueBoardController } from './queues/board.controller';

@Module({
  controllers: [ConsoleController, QueueActionsController, QueueBoardController],
  providers: [ServedRoutes, RoutesController],
})
export class PagesModule {}
