export { FrontHandler } from './front-handler';
export * from './launch';
export { Lifecycle } from './lifecycle';
export * from './log';
export { tally } from './metrics/tally';
export { sendProblem } from './problem';
export type * from './route-supervisor';
export * from './run-policy';
export * from './tokens';
