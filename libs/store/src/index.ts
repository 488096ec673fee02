export * from './accepting/accepting';
export * from './assigning/assigning';
export { connect } from './connection/connect';
export { StoreAwayError, type Connection } from './connection/connection';
export { BatchClaim } from './delivering/batch-claim';
export * from './delivering/delivering';
export * from './jobs/depths';
export { batchDraft, eventText, type BatchDraft, type BatchEvent } from './assigning/drafts';
export { startEmbedded } from './embedded/embedded';
export type { Frame, Posted } from './accepting/frame';
export * from './payloads/history';
export * from './splitting/intakes';
export { heldCause, jobData } from './jobs/job-data';
export type { JobEnd, JobInHand } from './jobs/job-worker';
export {
  chainOf,
  recordOfMember,
  type GroupHead,
  type Member,
  type MemberOutcome,
  type StoredGroup,
} from './assigning/groups';
export { deliveryQueue, queueNames, type QueueName } from './jobs/queues';
export * from './taking/mailboxes';
export { destinationRecords } from './delivering/journal';
export * from './operating';
export type { Origin } from './splitting/origins';
export { paceOf, replyDestination } from './payloads/limits';
export type { Upload } from './payloads/payloads';
export type { Problem } from './operating/problems';
export * from './accepting/requests';
export { RouteStore } from './route-store';
export { Sessions } from './operating/sessions';
export * from './splitting/splitting';
export { workLeft, type DestinationStatus, type RouteStatus } from './operating/status';
export * from './store';
export * from './operating/switches';
export * from './taking/taking';
export { HandOver } from './taking/hand-over';
export * from './taking/watch-log';
