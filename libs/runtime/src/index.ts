export type { Activity } from './activity';
export * from './launch';
export * from './log';
export { tally } from './metrics/tally';
export { HttpProblem, PROBLEM_TYPE, ProblemFilter, problemOf, sendProblem, storeAway } from './problem';
export * from './rest';
export * from './runtime';
