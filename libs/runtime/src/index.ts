export type { Activity } from './activity';
export * from './launch';
export * from './log';
export { tally } from './metrics/tally';
export { HttpProblem, PROBLEM_TYPE, problemOf, sendProblem, storeAway } from './problem';
export * from './rest';
export * from './runtime';
