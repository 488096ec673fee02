import { Module } from '@nestjs/common';
import { AccessGuard } from './access-guard';
import { SessionController } from './session.controller';
import { BrowserSessions } from './sessions';
import { SignInController } from './sign-in.controller';

@Module({ controllers: [SessionController, SignInController], providers: [AccessGuard, BrowserSessions] })
export class AccessModule {}
