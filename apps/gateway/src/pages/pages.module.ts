import { Module } from '@nestjs/common';
import { ConsoleController } from './console.controller';
import { QueuesController } from './queues.controller';

@Module({ controllers: [ConsoleController, QueuesController] })
export class PagesModule {}
