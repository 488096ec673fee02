import { Module } from '@nestjs/common';
import { ApiModule } from './api/api.module';
import { IntakeService } from './intake/intake.service';
import { PagesModule } from './pages/pages.module';

@Module({ imports: [ApiModule, PagesModule], providers: [IntakeService] })
export class GatewayModule {}
