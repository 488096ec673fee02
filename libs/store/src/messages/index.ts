export * from './dead-items';
export { searchFiles } from './file-index';
export * from './list';
export * from './original';
