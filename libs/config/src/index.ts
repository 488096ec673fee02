export type {
  AlertKind,
  BatchConfig,
  Channel,
  Config,
  Destination,
  Due,
  OidcConfig,
  Reply,
  Route,
  StoreConfig,
} from './config';
export { covers } from './channels';
export { exposureProblems } from './exposure';
export type { Inspection } from './inspect';
export { inspectConfig, loadConfig, parseConfig } from './load';
export { filesMatching, isPattern } from './reading/included-files';
export { successorOf, withReplaced } from './replaced';
export type { Site } from './rules/places';
export type { FieldType, ReadConfig, WriteConfig } from './schema/format';
export { ALERT_KINDS } from './schema/notify';
export { guardsMetrics, LOCAL_CALLER, requiresSignIn, tokenLookup, tokenUsers, type Caller } from './users';
export { isFrameField } from './schema/format';
export { passesUnmatched } from './unmatched';
