// What the codes in a partner's 997, 999, TA1 or CONTRL mean.

import { withoutZeros } from './answer';

type Meanings = Record<string, string>;

/** TA105. */
export const NOTE_CODES: Meanings = {
  0: 'no cause is given',
  1: 'the control numbers in ISA13 and IEA02 differ',
  2: 'the standard in ISA11 is not supported',
  3: 'the version in ISA12 is not supported',
  4: 'the segment terminator is invalid',
  5: "the sender's qualifier in ISA05 is invalid",
  6: 'the sender ID in ISA06 is invalid',
  7: "the receiver's qualifier in ISA07 is invalid",
  8: 'the receiver ID in ISA08 is invalid',
  9: 'the receiver ID in ISA08 is unknown',
  10: 'the authorization qualifier in ISA01 is invalid',
  11: 'the authorization in ISA02 is invalid',
  12: 'the security qualifier in ISA03 is invalid',
  13: 'the security information in ISA04 is invalid',
  14: 'the date in ISA09 is invalid',
  15: 'the time in ISA10 is invalid',
  16: 'the standards identifier in ISA11 is invalid',
  17: 'the version in ISA12 is invalid',
  18: 'the control number in ISA13 is invalid',
  19: 'the request for an acknowledgement in ISA14 is invalid',
  20: 'the test indicator in ISA15 is invalid',
  21: 'the count of groups in IEA01 is invalid',
  22: 'the envelopes are out of order',
  23: 'it ends too early',
  24: 'its content, such as a GS, is invalid',
  25: 'the control number in ISA13 is a duplicate',
  26: 'the element separator is invalid',
  27: 'the component separator is invalid',
  28: 'the date for deferred delivery is invalid',
  29: 'the time for deferred delivery is invalid',
  30: 'the time code for deferred delivery is invalid',
  31: 'the grade of service is invalid',
  32: 'the repetition separator is invalid',
};

/** AK905 to AK909. */
export const GROUP_CODES: Meanings = {
  1: 'the functional group is not supported',
  2: "the group's version is not supported",
  3: "the group's trailer is missing",
  4: 'the control numbers in GS and GE differ',
  5: 'the count of transaction sets is wrong',
  6: "the group's control number is invalid",
  10: 'the authentication key is unknown',
  11: 'the encryption key is unknown',
  12: 'the requested security service is not available',
  13: 'the security recipient is unknown',
  14: 'the security originator is unknown',
  15: 'the decrypted text has a syntax error',
  16: 'security is not supported',
  17: 'the length of the encrypted message is wrong',
  18: 'the message authentication code failed',
  19: "the group's control number is not unique in its interchange",
  23: 'the security segment S3E is missing',
  24: 'the security segment S3S is missing',
  25: 'the security segment S4E is missing',
  26: 'the security segment S4S is missing',
  30: "the group's date is invalid",
  31: "the group's time is invalid",
};

/** AK502 to AK506, and the same of IK5. */
export const SET_CODES: Meanings = {
  1: 'the transaction set is not supported',
  2: 'its trailer is missing',
  3: 'the control numbers in ST and SE differ',
  4: 'the count of segments is wrong',
  5: 'one or more segments are in error',
  6: 'its identifier is missing or invalid',
  7: 'its control number is missing or invalid',
  8: 'the authentication key is unknown',
  9: 'the encryption key is unknown',
  10: 'the requested security service is not available',
  11: 'the security recipient is unknown',
  12: 'the length of the encrypted message is wrong',
  13: 'the message authentication code failed',
  15: 'the security originator is unknown',
  16: 'the decrypted text has a syntax error',
  17: 'security is not supported',
  18: 'it does not belong in this functional group',
  19: 'its implementation convention reference is invalid',
  23: 'its control number is not unique in its group',
  24: 'the security segment S3E is missing',
  25: 'the security segment S3S is missing',
  26: 'the security segment S4E is missing',
  27: 'the security segment S4S is missing',
  I5: 'one or more segments break the implementation guide',
  I6: 'the implementation convention is not supported',
};

/** AK304 and IK304. */
export const SEGMENT_CODES: Meanings = {
  1: 'its tag is not recognised',
  2: 'it is unexpected',
  3: 'it is mandatory, and missing',
  4: 'its loop occurs too often',
  5: 'it occurs too often',
  6: 'it does not belong in this transaction set',
  7: 'it is out of sequence',
  8: 'it has errors in its elements',
  I4: 'the implementation guide does not use it',
  I6: 'the implementation guide requires it here, and it is missing',
  I7: 'its loop occurs less often than the implementation guide requires',
  I8: 'it occurs less often than the implementation guide requires',
  I9: 'the implementation guide does not allow it here',
};

/** AK403 and IK403. */
export const ELEMENT_CODES: Meanings = {
  1: 'it is mandatory, and missing',
  2: 'another element requires it, and it is missing',
  3: 'there are too many elements',
  4: 'it is too short',
  5: 'it is too long',
  6: 'it has an invalid character',
  7: 'its code is invalid',
  8: 'its date is invalid',
  9: 'its time is invalid',
  10: 'another element excludes it',
  12: 'it repeats too often',
  13: 'it has too many components',
  I6: 'the implementation guide does not use its code',
  I9: 'the implementation guide requires it here, and it is missing',
  I10: 'the implementation guide does not use it',
  I11: 'it repeats less often than the implementation guide requires',
  I12: "it does not match the implementation guide's pattern",
  I13: 'the implementation guide does not allow it here',
};

/** EDIFACT's data element 0085, at every level of a CONTRL. */
export const SYNTAX_CODES: Meanings = {
  2: 'the syntax version or level is not supported',
  7: "the interchange's recipient is not the actual recipient",
  12: 'a value is invalid',
  13: 'something mandatory is missing',
  14: 'a value is not supported in this position',
  15: 'it is not supported in this position',
  16: 'it has too many constituents',
  17: 'there is no agreement for it',
  18: 'the error is not specified',
  19: 'the decimal notation is invalid',
  20: 'a character is invalid as a service character',
  21: 'it has invalid characters',
  22: 'it has invalid service characters',
  23: "the interchange's sender is unknown",
  24: 'it is too old',
  25: 'the test indicator is not supported',
  26: 'it is a duplicate',
  27: 'the security function is not supported',
  28: 'the references in header and trailer differ',
  29: 'the control count is wrong',
  30: 'groups and messages are mixed',
  31: 'a group has more than one type of message',
  32: 'the level below it is empty',
  33: 'something stands outside any message or group',
  34: 'the nesting indicator is not allowed',
  35: 'a segment or element repeats too often',
  36: 'a segment group repeats too often',
  37: 'it has the wrong type of characters',
  38: 'a digit is missing before the decimal mark',
  39: 'an element is too long',
  40: 'an element is too short',
  41: 'the network has a permanent error',
  42: 'the network has a temporary error',
  43: "the interchange's recipient is unknown",
  45: 'it has a trailing separator',
  46: 'the character set is not supported',
  47: "the envelope's functionality is not supported",
  48: 'a dependency between elements is violated',
};

export function meaningOf(meanings: Meanings, code: string): string {
  const known = withoutZeros(code);
  return Object.hasOwn(meanings, known) ? (meanings[known] as string) : 'ask the partner what the code means';
}

/** The words for a code, followed by the code itself, which is what the partner will ask for. */
export function explained(meanings: Meanings, code: string): string {
  return `${meaningOf(meanings, code)} (code ${code.slice(0, 10)})`;
}
