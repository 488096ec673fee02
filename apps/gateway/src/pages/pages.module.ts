import { Module } from '@nestjs/common';
import { ApiModule } from '../api/api.module';
import { RoutesController } from '../api/routes.controller';
import { ConsoleController } from './console.controller';
import { QueueActionsController } from './queues/actions.controller';
import { QueueBoardController } from './queues/board.controller';
import { QueueBoards } from './queues/boards';

@Module({
  imports: [ApiModule],
  controllers: [ConsoleController, QueueActionsController, QueueBoardController],
  providers: [QueueBoards, RoutesController],
})
export class PagesModule {}
