import { z } from 'zod';

const TEMPLATE = /^(.*)\{(filename|stem|base)\}(.*)$/s;
const MAX_LENGTH = 50;
/** What each field leaves off the end of a file's name. */
const LEFT_OFF = { filename: /$/, stem: /\.[^.]*$/, base: /\..*/s };

export const markerSetting = z
  .string()
  .max(MAX_LENGTH)
  .regex(
    /^(?!\{\w+\}$)(?:(?!\.)[^/\\*{}]*\{(?:filename|stem|base)\}[^/\\*{}]*|[^/\\*{}]+)$/,
    "must be an ending such as .done, or text around one of {filename}, {stem} and {base}, such as '{stem}.done'. A marker lies beside its file, and is not hidden",
  )
  .optional();

/** The names of marker files, by the setting `marker`. A marker says that the file beside it is whole. */
export class Marker {
  readonly prefix: string;
  readonly suffix: string;
  /** Files that differ only in their extensions have the same marker. */
  readonly isShared: boolean;
  /** The same for all spellings of the setting. */
  readonly template: string;
  private readonly leftOff: RegExp;

  private constructor(setting: string) {
    const [, prefix = '', field = 'filename', suffix = setting] = TEMPLATE.exec(setting) ?? [];
    [this.prefix, this.suffix] = [prefix, suffix];
    this.isShared = field !== 'filename';
    this.template = `${prefix}{${field}}${suffix}`;
    this.leftOff = LEFT_OFF[field as keyof typeof LEFT_OFF];
  }

  static from({ marker }: { marker?: string }): Marker | undefined {
    return marker === undefined ? undefined : new Marker(marker);
  }

  /** The path of a file's marker. */
  of(path: string): string {
    return withName(path, (name) => this.prefix + name.replace(this.leftOff, '') + this.suffix);
  }

  is(path: string): boolean {
    return path.endsWith(this.suffix) && path.startsWith(this.prefix, path.lastIndexOf('/') + 1);
  }

  /** The path of a marker's file, without what the marker leaves off. */
  fileOf(markerPath: string): string {
    return withName(markerPath, (name) => name.slice(this.prefix.length, name.length - this.suffix.length));
  }
}

function withName(path: string, change: (name: string) => string): string {
  const start = path.lastIndexOf('/') + 1;
  return path.slice(0, start) + change(path.slice(start));
}
