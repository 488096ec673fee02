export type {
  BatchConfig,
  Config,
  Destination,
  FolderSource,
  FolderTarget,
  HttpSource,
  HttpTarget,
  MailboxSource,
  Reply,
  Route,
  S3Source,
  S3Target,
  SftpSource,
  SftpTarget,
  Source,
  SpillConfig,
  StoreConfig,
  Target,
} from './config';
export { exposureProblems, isLoopback } from './exposure';
export { globOf, matchedPart, UNFINISHED } from './file-names';
export { inspectConfig, loadConfig, parseConfig } from './load';
export type { Problem, SettingPath } from './problem';
export { successorOf, withReplaced } from './replaced';
export type { Site } from './rules/places';
export type { FieldType, ReadConfig, WriteConfig } from './schema/format';
export { didYouMean } from './suggest';
