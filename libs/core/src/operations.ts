/** The services that a process can run, in the order in which work passes them. */
export const ROLES = ['gateway', 'poller', 'splitter', 'repository', 'delivery'] as const;
export type Role = (typeof ROLES)[number];

/** What can be wrong. Troubles of the same severity are listed in this order. */
export const TROUBLE_KINDS = [
  'unserved',
  'outage',
  'held',
  'problem',
  'late',
  'rejected',
  'overdue',
  'stalled',
  'full',
  'channel',
  'configuration',
  'retrying',
  'removed',
  'waiting',
  'paused',
  'dead',
] as const;
export type TroubleKind = (typeof TROUBLE_KINDS)[number];

/** What has become of an interchange that was sent under `acknowledgeWithin`. */
export const ACKNOWLEDGEMENT_STATES = ['awaited', 'accepted', 'partial', 'rejected', 'overdue'] as const;
export type AcknowledgementState = (typeof ACKNOWLEDGEMENT_STATES)[number];
