export { SplitterModule } from './splitter.module';
