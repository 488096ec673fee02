import { Module } from '@nestjs/common';
import { AccessModule } from './access/access.module';
import { ApiModule } from './api/api.module';
import { IntakeService } from './intake/intake.service';
import { PagesModule } from './pages/pages.module';

@Module({ imports: [AccessModule, ApiModule, PagesModule], providers: [IntakeService] })
export class GatewayModule {}
