import { Module } from '@nestjs/common';
import { ApiModule } from './api/api.module';
import { IntakeService } from './intake/intake.service';

@Module({ imports: [ApiModule], providers: [IntakeService] })
export class GatewayModule {}
