import { ItemError } from '#core';
import { replacing, type Definition, type Implementation } from '../definitions';
import { approximate, toText, type Found } from '../operators';
import { pictureReader, type PictureReader } from './picture';
import { isoParts, millisOf, offsetMinutes } from './timestamp';

/** `$toMillis`, except that text which does not match the picture is nothing. */
export const TRY_TO_MILLIS = 'toMillis ';

const MAX_PICTURE_LENGTH = 500;
const MAX_READERS = 1000;
const MAX_QUOTED_CHARACTERS = 60;
const FIRST_MS = Date.parse('0001-01-01T00:00:00Z');
const LAST_MS = Date.parse('9999-12-31T23:59:59.999Z');

const readers = new Map<string, PictureReader>();

function readerFor(picture: string): PictureReader {
  let reader = readers.get(picture);
  if (reader) return reader;
  if (picture.length > MAX_PICTURE_LENGTH)
    throw new ItemError(`a picture has at most ${MAX_PICTURE_LENGTH} characters`);
  // A picture may come from the item.
  if (readers.size >= MAX_READERS) readers.clear();
  readers.set(picture, (reader = pictureReader(picture)));
  return reader;
}

const quoted = (value: Found) => JSON.stringify(toText(value).slice(0, MAX_QUOTED_CHARACTERS));

const toMillis = (mustMatch: boolean): Implementation =>
  function (value, picture) {
    if (value === undefined) return undefined;
    const text = toText(value);
    if (picture === undefined) {
      const parts = isoParts(text);
      if (parts) return millisOf(parts, text);
      throw new ItemError(`${quoted(text)} is not an ISO 8601 timestamp. Give a picture, such as "[D].[M].[Y]"`);
    }
    const parts = readerFor(toText(picture))(text, () => this.environment.timestamp);
    if (parts) return millisOf(parts, text);
    if (mustMatch && text.trim() !== '') throw new ItemError(`${quoted(text)} does not match the picture`);
    return undefined;
  };

function offsetOf(timezone: Found): number {
  const minutes = timezone === undefined ? 0 : offsetMinutes(toText(timezone));
  if (Number.isNaN(minutes)) throw new ItemError(`${quoted(timezone)} is not an offset from UTC, such as "+0100"`);
  return minutes;
}

/** JSONata reads an offset as one whole number, in which the hundreds are hours. */
const zoneFor = (minutes: number) => String(Math.trunc(minutes / 60) * 100 + (minutes % 60));

const fromMillis = (original: Implementation): Implementation =>
  function (value, picture, timezone) {
    if (value === undefined) return undefined;
    const millis = approximate(value) as number;
    const minutes = offsetOf(timezone);
    const local = millis + minutes * 60_000;
    if (!(local >= FIRST_MS && local <= LAST_MS)) {
      throw new ItemError(`${toText(value)} milliseconds from 1970 is not within the years 1 to 9999`);
    }
    return original.call(this, millis, picture, zoneFor(minutes));
  };

const now = (original: Implementation): Implementation =>
  function (picture, timezone) {
    return original.call(this, picture, zoneFor(offsetOf(timezone)));
  };

/** JSONata's functions of time, made to refuse what does not exist, and to ignore the machine's time zone. */
export const DATE_FUNCTIONS: [string, Definition][] = [
  replacing('toMillis', () => toMillis(true)),
  replacing(TRY_TO_MILLIS, () => toMillis(false), 'toMillis'),
  replacing('fromMillis', fromMillis),
  replacing('now', now),
];
