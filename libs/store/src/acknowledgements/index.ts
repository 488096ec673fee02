export type { AcknowledgementCounts } from './counts';
export type { Announced, Match } from './interchanges';
export * from './operating';
