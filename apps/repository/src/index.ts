export { RepositoryModule } from './repository.module';
