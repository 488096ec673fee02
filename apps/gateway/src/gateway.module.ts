import { Module } from '@nestjs/common';
import { RoutesController } from './api/routes.controller';
import { IntakeService } from './intake/intake.service';

@Module({ controllers: [RoutesController], providers: [IntakeService] })
export class GatewayModule {}
