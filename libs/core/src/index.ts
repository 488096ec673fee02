// Each name is listed, because `export *` compiles to one getter for all of them, which V8 cannot inline.
export { onAbort, untilAborted } from './abort';
export { inBlocks } from './blocks';
export { fullYear, isCalendarDay, monthNamed } from './calendar';
export { whole } from './chunks';
export { counted } from './counted';
export {
  addDecimals,
  compareNumbers,
  decimalValue,
  fromDigits,
  isNumber,
  MAX_DECIMAL_DIGITS,
  nearestDouble,
  numberSortKey,
  numberText,
  scaleOf,
  significantDigits,
  textOfScalar,
  toDecimal,
  type Numeric,
  type Significant,
} from './decimal';
export { derived } from './derived';
export {
  errorCode,
  errorText,
  FatalError,
  ItemError,
  MessageError,
  StoreAwayError,
  UnavailableError,
  UsageError,
} from './errors';
export { pauseIfDue } from './event-loop';
export { andThen, mapInTurn, type Eventually } from './eventually';
export {
  acknowledgementId,
  batchId,
  bulkId,
  isAcknowledgementId,
  isItemId,
  itemId,
  messageId,
  parseId,
  stampOf,
  stampTimeMs,
  type ParsedId,
} from './ids';
export type * from './item';
export { MAX_NESTING, parseJson, parseNumber, stringifyJson } from './json';
export type { Log } from './log';
export {
  ACKNOWLEDGEMENT_STATES,
  ROLES,
  TROUBLE_KINDS,
  type AcknowledgementState,
  type Role,
  type TroubleKind,
} from './operations';
export { sleepUnlessAborted } from './sleep';
export { shortHash } from './short-hash';
export { steadyNow } from './steady-clock';
export { MAX_CHARACTERS, tooLarge, toValue } from './to-value';
export { Mutex } from './mutex';
export { namelessFile } from './nameless-file';
export { formatSize, GiB, KiB, MiB, parseDuration, parseRate, parseSize, type Rate } from './units';
export { asList, ExactNumber, isFields, ownField, setField, type Fields, type Value } from './value';
