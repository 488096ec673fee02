export { GatewayModule } from './gateway.module';
export type * as Api from './api/schemas';
