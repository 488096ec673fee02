export * from './local-files';
export * from './problem';
export * from './scalars';
export * from './suggest';
export * from './template';
export * from './time-zone';
export * from './tls';
