export { createMapper } from './create-mapper';
export { writerContext } from './destination-steps';
export type * from './mapper';
export { compileGroups } from './records/groups';
export { rereader } from './records/unreadable-row';
export { openRecords, type OpenRecords, type RecordReader } from './records/record-reader';
export { createResultsReader, type ItemResult, type Results, type ResultsReader } from './results';
export { compileTypes } from './types/convert';
export { modulePool } from './module-pool';
