export * from './decimal';
export * from './errors';
export * from './eventually';
export * from './ids';
export * from './item';
export * from './json';
export * from './units';
export * from './value';
