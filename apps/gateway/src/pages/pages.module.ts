import { Module } from '@nestjs/common';
import { Desks } from '../api/desks';
import { RoutesController } from '../api/routes.controller';
import { ConsoleController } from './console.controller';
import { QueueActionsController } from './queues/actions.controller';
import { QueueBoardController } from './queues/board.controller';

@Module({
  controllers: [ConsoleController, QueueActionsController, QueueBoardController],
  providers: [Desks, RoutesController],
})
export class PagesModule {}
