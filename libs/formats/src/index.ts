export { encodingNamed, isEncoding, type Encoding } from './encoding';
export type * from './format';
export * from './gzip';
export * from './registry';
export { sizeSetting } from './settings';
