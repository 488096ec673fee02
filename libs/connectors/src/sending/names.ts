import { createHash } from 'node:crypto';
import { wrapperEndings } from '#formats';
import type { Delivery } from './sender';
import { formatTime } from './time-pattern';

const MAX_NAME_BYTES = 255;
/** Leaves room for the folder or prefix, under S3's limit of 1,024. */
const MAX_PATH_BYTES = 768;
/** What `candidateName` adds, at most. */
const MARK_BYTES = 16;
const EXTENSION = new RegExp(`(?<=[^/])(\\.[A-Za-z0-9]{1,8})?${wrapperEndings()}$`);

export function digest(...parts: string[]): string {
  return createHash('sha256').update(parts.join('\0')).digest('hex').slice(0, 24);
}

/** Tells a delivery from all others, even where destinations share a folder. */
export function deliveryTag({ id, names }: Delivery): string {
  return digest(names.route, names.destination, id);
}

/** True if no two deliveries can get the same name from this template, whatever their destinations. */
export function givesUniqueNames(template: string): boolean {
  const has = (field: string) => template.includes(`{${field}}`);
  return has('id') || ['route', 'destination', 'time', 'seq'].every(has);
}

/** True if the template has the batch's number, in any width. */
export function isNumbered(template: string): boolean {
  return /\{seq[:}]/.test(template);
}

/** Names that some file system takes for one have the same folded form. */
export function folded(name: string): string {
  return name.normalize().toUpperCase();
}

/** Puts `mark` before the extension, and cuts the rest so that the whole fits a file system. */
function marked(name: string, mark: string, maxBytes = MAX_NAME_BYTES): string {
  const extension = EXTENSION.exec(name)?.[0] ?? '';
  const room = new Uint8Array(maxBytes - Buffer.byteLength(mark + extension));
  const { read } = new TextEncoder().encodeInto(name.slice(0, name.length - extension.length), room);
  return name.slice(0, read) + mark + extension;
}

/**
 * The names to try in turn, from 0: the plain one, then ones marked for their owner. The mark makes the second free,
 * however often the name was used before, and makes a repeat choose the same.
 */
export function candidateName(path: string, owner: string, turn: number): string {
  if (turn === 0) return path;
  const start = path.lastIndexOf('/') + 1;
  const mark = `-${digest(owner, path).slice(0, 12)}${turn > 1 ? `-${turn}` : ''}`;
  return path.slice(0, start) + marked(path.slice(start), mark);
}

function safeName(name: string, maxBytes: number): string {
  const visible = name.replace(/^\.|^$/, '_');
  return Buffer.byteLength(visible) > maxBytes ? marked(visible, `-${digest(name).slice(0, 12)}`, maxBytes) : visible;
}

/** The settings beside a template that bear on its names. */
export interface NameOptions {
  timezone?: string;
  marker?: string;
}

function valueOf(values: Delivery['names'], field: string, format: string | undefined, timezone?: string): string {
  if (format !== undefined && field === 'time') return formatTime(format, values.timeMs, timezone);
  if (format !== undefined) return String(Number(values.seq)).padStart(Number(format), '0');
  const value = String(values[field as keyof typeof values])
    .toWellFormed()
    .replace(/[\p{Cc}\\]/gu, '_');
  return field === 'path' ? value : value.replaceAll('/', '_');
}

/** A relative path that stays inside its folder, is not hidden and is not too long, whatever the values hold. */
export function fillName(template: string, values: Delivery['names'], { timezone, marker }: NameOptions = {}): string {
  const filled = template.replace(/\{(\w+)(?::([^{}]*))?\}/g, (whole, field: string, format?: string) =>
    Object.hasOwn(values, field) ? valueOf(values, field, format, timezone) : whole,
  );
  // The marker's name has to fit too.
  const maxBytes = MAX_NAME_BYTES - (marker ? Buffer.byteLength(marker) + MARK_BYTES : 0);
  const path = filled
    .replace(/^\/+/, '')
    .split(/\/+/)
    .map((name) => safeName(name, maxBytes))
    .join('/');
  return Buffer.byteLength(path) > MAX_PATH_BYTES ? flatName(path, maxBytes) : path;
}

export function flatName(path: string, maxBytes = MAX_NAME_BYTES): string {
  return safeName(path.replaceAll('/', '_'), maxBytes);
}
