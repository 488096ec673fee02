export { startAtOf } from './edi/series';
export { encodingNamed, isEncoding, type Encoding } from './encoding';
export { fixedFieldAt } from './fixed/field-at';
export { cutRecords } from './fixed/record-cuts';
export type * from './format';
export * from './gzip';
export * from './registry';
export { sizeSetting } from './settings';
export { metaOfParts } from './xml/parts';
